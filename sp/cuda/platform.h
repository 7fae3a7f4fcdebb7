// The GPUs that this folder is compiled for: NVIDIA's, or with HIP=1 AMD's. The sources are written
// with CUDA's names, which intrinsics.cuh maps to HIP's.
#pragma once

#ifndef FOR_HIP
#define FOR_HIP 0
#endif

// Until a device is opened, plans are for an H100 or H200, or for one die of an MI250X.
#if FOR_HIP
#define GPU_BACKEND "hip"
#define GPU_PLATFORM "HIP"
enum { WARP = 64, PLANNED_SHARED_BYTES = 64 << 10, PLANNED_MULTIPROCESSORS = 110 };
#else
#define GPU_BACKEND "cuda"
#define GPU_PLATFORM "CUDA"
enum { WARP = 32, PLANNED_SHARED_BYTES = 227 << 10, PLANNED_MULTIPROCESSORS = 132 };
#endif
