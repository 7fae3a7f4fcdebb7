// The variant `marching`: the right-hand side of a line group loads each of its points only once.
// The method is described in march.cuh.
#include "sp/cuda/class_kernels.cuh"

C_LINKAGE void cuda_run_marching(const FusedJob *job) { run_class_groups<X, BRICKS, true>(job); }
