# With HIP=1, hipcc takes nvcc's place and compiles the same files for AMD's GPUs.

# Otherwise hipcc may choose to be a wrapper for an installed nvcc.
export HIP_PLATFORM := amd

CUDA_COMPILER := $(call found,$(or $(HIPCC),$(call found,hipcc),$(firstword $(wildcard $(ROCM_PATH:=/bin/hipcc) /opt/rocm/bin/hipcc))))
$(if $(CUDA_COMPILER),,$(error HIP=1, but '$(or $(HIPCC),hipcc)' was not found; set HIPCC or ROCM_PATH))

ARCHS := $(or $(strip $(subst $(comma), ,$(HIP_ARCH))),gfx90a)
ifneq ($(filter-out gfx9%,$(ARCHS))$(findstring generic,$(ARCHS)),)
  $(error HIP_ARCH='$(HIP_ARCH)' must name GPUs with wavefronts of 64 lanes, such as gfx908, gfx90a or gfx942)
endif
OFFLOADS := $(addprefix --offload-arch=,$(ARCHS))
NVCC_VERSION := $(call ask_nvcc,--version $(OFFLOADS),'s/^HIP version: //p')

# ROCm's clang need not make position-independent code, which the C compiler's link may assume.
HIPCCFLAGS ?= -O3
CUDA_FLAGS := $(strip -std=c++17 -fPIC $(PLATFORM_FLAGS) $(filter-out -O%,$(USER_CPPFLAGS)) \
  $(if $(filter -O%,$(HIPCCFLAGS)),,-O3) $(HIPCCFLAGS) $(OFFLOADS))

HIPCC_FILE := $(realpath $(call path_of,$(lastword $(filter-out -%,$(CUDA_COMPILER)))))
ROCM_LIBRARY := $(firstword $(wildcard $(addsuffix /lib/libamdhip64.so,$(dir $(HIPCC_FILE)).. $(HIP_PATH) $(ROCM_PATH))))
CUDA_FOLDERS := $(abspath $(dir $(ROCM_LIBRARY)))
CUDA_LIBRARIES := $(strip $(addprefix -L,$(CUDA_FOLDERS)) $(call run_path,$(CUDA_FOLDERS)) -lamdhip64 -lstdc++ -ldl)

NVCC_IDENTITY := $(NVCC_VERSION) $(shell stat -c '%n %s %y' $(HIPCC_FILE) 2>&1)
HIP_FAULT := $(call try_nvcc,hip,$(CUDA_LIBRARIES))
$(if $(HIP_FAULT),$(error HIP=1, but '$(CUDA_COMPILER)' cannot build for HIP_ARCH='$(ARCHS)' with these settings ($(HIP_FAULT)); set HIPCC or HIP_ARCH))
