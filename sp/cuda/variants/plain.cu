// The default variant, which has a kernel for every path and layout.
#include "sp/cuda/class_kernels.cuh"
#include "sp/cuda/kernels.cuh"

static void run_in_class_groups(const FusedJob *job) {
  switch (storage_of(&job->points.state, &job->points.rhs)) {
    case BRICKS:
      return run_class_pass<BRICKS>(job);
    case STRUCTS:
      return run_class_pass<STRUCTS>(job);
    case PLANAR:
      return run_class_pass<PLANAR>(job);
    default:
      fail(EXIT_MACHINE,
           "a variant with paired bricks must take every pass in the class's line group");
  }
}

C_LINKAGE void cuda_run_plain(const FusedJob *job) {
  const int axis = job->first_axis;
  const KernelPath path = job->paths[axis];
  if (box_points(job->points.box) == 0) return;
  if (path.kind == CLASS_GROUP) {
    run_in_class_groups(job);
  } else if (axis == X && path.kind == SIZED_GROUP) {
    cuda_first_pass_in_groups(&job->points, path);
  } else {
    const LineJob lines = fused_line_job(job);
    cuda_solve_lines(&lines);
  }
}
