// The kernels in which one block solves one line group of the shape that was compiled for the
// class. In 2x2x2 bricks, a group of 2x2 lines reads whole bricks in every direction.
#pragma once

#include "sp/cuda/march.cuh"

template <int AXIS, Storage STORAGE, bool IS_MARCHING>
static __global__ void LAUNCH_BOUNDS(ClassShape::THREADS, ClassShape::BLOCKS)
    fused_kernel(const __grid_constant__ PointJob job) {
  SHARED_NUMBERS(shared);
  const ClassShape shape;
  const LineGroup<AXIS, ClassShape, STORAGE> group = {shape, job.box, group_serial(AXIS),
                                                      threadIdx.x};
  const Pass pass = pass_along<STORAGE>(job, AXIS);
  if constexpr (AXIS != X) {
    stage_lines(group, pass, shared);
  } else if constexpr (IS_MARCHING) {
    stage_by_marching(group, pass, job.constants, shared,
                      [&](Surroundings &around, int, Site site)
                          INLINED { load_uncached(around, pass, site); });
  } else {
    stage_right_side(group, pass, job.constants, shared);
  }
  await_staging();
  solve_and_store(group, pass, shared);
}

template <int AXIS, Storage STORAGE, bool IS_MARCHING = false>
static void run_class_groups(const FusedJob *job) {
  const PointJob &points = job->points;
  launch_groups<fused_kernel<AXIS, STORAGE, IS_MARCHING>, AXIS, STORAGE>(ClassShape(), points.box,
                                                                         ClassShape::BYTES, points);
}

template <Storage STORAGE, bool IS_MARCHING = false>
static void run_class_pass(const FusedJob *job) {
  static FusedPass *const passes[AXES] = {run_class_groups<X, STORAGE, IS_MARCHING>,
                                          run_class_groups<Y, STORAGE>,
                                          run_class_groups<Z, STORAGE>};
  passes[job->first_axis](job);
}
