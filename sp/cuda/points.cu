#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/kernels/point_kernels.h"

void cuda_each_point(PointKernel kernel, const PointJob *job) {
#define AS_ENTRY(name, function) walk<PointJob, function>,
  static void (*const walks[])(const PointJob *) = {POINT_KERNELS(AS_ENTRY)};
  walks[kernel](job);
}
