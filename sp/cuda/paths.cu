// Hands each job of the line solver to the kernels of the path that the plan gave it.
#include "sp/cuda/kernels.cuh"

void cuda_solve_lines(const LineJob *job) {
  if (job->path.kind == SIZED_GROUP) return cuda_solve_in_groups(job);
  (job->has_coefficients ? cuda_solve_matrices : cuda_solve_from_state)(job);
}

void cuda_condense(const CondenseJob *job) {
  (job->lines.path.kind == SIZED_GROUP ? cuda_condense_in_groups : cuda_condense_in_memory)(job);
}
