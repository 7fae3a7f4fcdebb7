// The kernels in which one block solves one of the class's tiles. In 2x2x2 bricks, a tile of 2x2
// lines reads whole bricks in every direction.
#pragma once

#include "sp/cuda/march.cuh"

// Each adds to the one before.
enum Design { PLAIN, MARCHING, PAIRED };

template <int AXIS, Design DESIGN>
static __global__ void LAUNCH_BOUNDS(ClassShape::THREADS, ClassShape::BLOCKS)
    fused_kernel(const __grid_constant__ PointJob job) {
  SHARED_NUMBERS(shared);
  const ClassShape shape;
  const LineTile<AXIS, ClassShape> tile = {shape, job.box, tile_serial(AXIS), threadIdx.x};
  const Pass pass = pass_along(job, AXIS, DESIGN == PAIRED);
  if constexpr (AXIS != X) {
    stage_lines(tile, pass, shared);
  } else if constexpr (DESIGN != PLAIN) {
    stage_by_marching(tile, pass, job.constants, shared,
                      [&](Surroundings &around, int, Site site)
                          INLINED { load_uncached(around, pass, site); });
  } else {
    stage_right_side(tile, pass, job.constants, shared);
  }
  await_staging();
  solve_and_store(tile, pass, shared);
}

template <int AXIS, Design DESIGN>
static void run_class_tiles(const FusedJob *job) {
  const PointJob &points = job->points;
  launch_tiles<fused_kernel<AXIS, DESIGN>, AXIS>(ClassShape(), points.box, ClassShape::BYTES,
                                                 points);
}
