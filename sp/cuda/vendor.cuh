// What NVIDIA's and AMD's runtimes say of a device, each in its own way, and the advice that
// follows. For device.cu.
#pragma once

#include <cstdio>

#include "sp/build_info.h"
#include "sp/cuda/launch.cuh"
#include "sp/kernels/backend.h"

// Not every installation has NVTX's header, or the library that ROCm's ranges need.
#if !FOR_HIP && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static inline void nvtxRangePushA(const char *) {}
static inline void nvtxRangePop() {}
#endif

static inline void write_hex(char *text, const char (&bytes)[16]) {
  for (size_t n = 0; n < sizeof bytes; n++) {
    snprintf(text + 2 * n, 3, "%02x", (unsigned char)bytes[n]);
  }
}

#if FOR_HIP

#include <unistd.h>

#include <cstring>

#define VENDOR "AMD"
#define STATUS_TOOL "rocm-smi"
#define VISIBLE_DEVICES "ROCR_VISIBLE_DEVICES"

static inline bool has_driver() { return access("/sys/module/amdgpu", F_OK) == 0; }

// Converts HIP's version number to CUDA's form. HIP counts 10000000 for each major version and
// 100000 for each minor one.
static inline int plain_version(int version) {
  return version / 10000000 * 1000 + version / 100000 % 100 * 10;
}

// The identity joins the PCI address and the UUID, since neither is unique alone. Cards without a
// serial number all have the same UUID, and a card's partitions have the same address.
static inline void identify(Device *device, const cudaDeviceProp &properties) {
  hipUUID uuid;
  CHECK(hipDeviceGetUuid(&uuid, device->index));
  int length = snprintf(device->gpu_id, sizeof device->gpu_id, "%04x:%02x:%02x-",
                        properties.pciDomainID & 0xFFFF, properties.pciBusID & 0xFF,
                        properties.pciDeviceID & 0xFF);
  write_hex(device->gpu_id + length, uuid.bytes);
  snprintf(device->architecture, sizeof device->architecture, "%.*s",
           (int)strcspn(properties.gcnArchName, ":"), properties.gcnArchName);
}

// Compares the names of the architectures, since HIP may abort when it is asked for a kernel that
// the binary lacks.
static inline bool lacks_kernels(const Device &device, cudaError_t (*)()) {
  return !strstr(build_info.cuda_arch, device.architecture);
}

[[noreturn]] static inline void refuse_for_lack_of_kernels(const Device &device) {
  if (strncmp(device.architecture, "gfx9", 4) != 0) {
    fail(EXIT_MACHINE,
         "the %s is %s, and only the gfx9 family, with wavefronts of 64 lanes, is supported; run "
         "with --backend cpu",
         device.gpu, device.architecture);
  }
  fail(EXIT_MACHINE,
       "this binary has kernels for HIP_ARCH='%s', and the %s is %s; run with --backend cpu, or "
       "rebuild with: make sp CLASS=%s HIP=1 HIP_ARCH=%s",
       build_info.cuda_arch, device.gpu, device.architecture, build_info.class_name,
       device.architecture);
}

#else

#define VENDOR "NVIDIA"
#define STATUS_TOOL "nvidia-smi"
#define VISIBLE_DEVICES "CUDA_VISIBLE_DEVICES"

// Without any driver, the runtime says that the driver is too old.
static inline bool has_driver() {
  int driver = 0;
  return cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
}

static inline int plain_version(int version) { return version; }

static inline void identify(Device *device, const cudaDeviceProp &properties) {
  write_hex(device->gpu_id, properties.uuid.bytes);
  snprintf(device->architecture, sizeof device->architecture, "sm_%d", device->capability);
}

static inline bool lacks_kernels(const Device &, cudaError_t (*probe)()) {
  cudaError_t status = probe();
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
         status == cudaErrorUnsupportedPtxVersion;
}

// The oldest GPU that can compile __grid_constant__.
constexpr int OLDEST_CAPABILITY = 70;

static inline const char *toolkit_for(int capability) {
  if (capability < 75) return "CUDA 11.7 to 12.9 (13 has dropped this GPU)";
  if (capability <= 87) return "CUDA 11.7 or later";
  if (capability == 89 || capability == 90) return "CUDA 11.8 or later";
  if (capability == 100 || capability == 120) return "CUDA 12.8 or later";
  return "a CUDA toolkit that has this GPU in nvcc --list-gpu-code";
}

[[noreturn]] static inline void refuse_for_lack_of_kernels(const Device &device) {
  if (device.capability < OLDEST_CAPABILITY) {
    fail(EXIT_MACHINE,
         "the %s is sm_%d, and the oldest supported GPU is sm_%d; run with --backend cpu",
         device.gpu, device.capability, OLDEST_CAPABILITY);
  }
  fail(
      EXIT_MACHINE,
      "this binary has kernels for CUDA_ARCH='%s', and the %s is sm_%d; run with --backend cpu, or "
      "set NVCC to the nvcc of %s and rebuild with: make sp CLASS=%s CUDA_ARCH=%d",
      build_info.cuda_arch, device.gpu, device.capability, toolkit_for(device.capability),
      build_info.class_name, device.capability);
}

#endif
