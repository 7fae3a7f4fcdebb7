// The variant `paired`: `marching` in paired bricks, where three accesses move a point's five
// numbers, and two of them use whole cache lines.
#include "sp/cuda/class_kernels.cuh"

C_LINKAGE void cuda_run_paired(const FusedJob *job) { run_class_pass<PAIRED_BRICKS, true>(job); }
