// The fused strategy on 2x2x2 bricks, where a tile of 2x2 lines reads 64 contiguous bytes a
// component in every direction. These are the kernels for lines of the class's own length.
#include "sp/cuda/class_shape.cuh"
#include "sp/cuda/kernels.cuh"

namespace {

template <int AXIS>
__global__ void LAUNCH_BOUNDS(ClassShape::THREADS, ClassShape::BLOCKS)
    fused_kernel(const __grid_constant__ PointJob job) {
  SHARED_NUMBERS(shared);
  const ClassShape shape;
  const LineTile<AXIS, ClassShape> tile = {shape, job.box, tile_serial(AXIS)};
  const Pass pass = pass_along(job, AXIS);
  if constexpr (AXIS == X) {
    stage_right_side(tile, job, shared);
  } else {
    stage_lines(tile, pass, shared);
  }
  await_staging();
  solve_and_store(tile, pass, shared);
}

template <int AXIS>
void run_class_tiles(const PointJob &job) {
  launch_tiles<fused_kernel<AXIS>, AXIS>(ClassShape(), job.box, ClassShape::BYTES, job);
}

}  // namespace

C_LINKAGE void cuda_run_plain(const FusedJob *job) {
  static void (*const class_passes[AXES])(const PointJob &) = {
      run_class_tiles<X>, run_class_tiles<Y>, run_class_tiles<Z>};
  const int axis = job->last_axis;
  const Path path = job->paths[axis];
  if (box_points(job->points.box) == 0) return;
  if (path.kind == CLASS_TILE) {
    class_passes[axis](job->points);
  } else if (axis == X && path.kind == SIZED_TILE) {
    cuda_first_pass_in_tiles(&job->points, path);
  } else {
    LineJob lines = fused_line_job(job);
    cuda_solve_lines(&lines);
  }
}
