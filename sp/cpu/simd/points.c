#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

#define AS_WALK(name, function) DEFINE_WALK(walk_##function, PointJob, function)
POINT_KERNELS(AS_WALK)

static bool is_on_structs(const PointJob *job) {
  const Site any = {{0}, LANES, false};
  return is_adjacent_structs(&job->state, any, COMPONENTS) &&
         is_adjacent_structs(&job->forcing, any, COMPONENTS) &&
         is_adjacent_structs(&job->rhs, any, COMPONENTS) && job->out.layout.stride[X] == 1 &&
         box_extent(&job->box, X) >= LANES;
}

// Restates that, so that it folds into the addresses.
INLINE PointJob on_structs(PointJob job) {
  Layout *structs[] = {&job.state.layout, &job.forcing.layout, &job.rhs.layout};
  UNROLL
  for (int n = 0; n < COUNT_OF(structs); n++) {
    structs[n]->component = 1, structs[n]->stride[X] = COMPONENTS, structs[n]->bundle = 0;
  }
  job.out.layout.stride[X] = 1, job.out.layout.bundle = 0;
  return job;
}

// The last vector of a line overlaps the one before it, so all are whole.
static void right_side_of_structs(const PointJob *shared) {
  const Box box = shared->box;
  SHARE_ROWS
  for (int k = box.lo[Z]; k < box.hi[Z]; k++) {
    for (int j = box.lo[Y]; j < box.hi[Y]; j++) {
      const PointJob job = on_structs(*shared);
      for (int i = box.lo[X]; i < box.hi[X]; i += LANES) {
        prefetch_next_line(&job, i, j, k);
        right_side(&job, (Site){{min_int(i, box.hi[X] - LANES), j, k}, LANES, false});
      }
    }
  }
}

// Little but two streams of memory, which the processor alone does not fetch early enough.
INLINE void fetch_and_update(const PointJob *job, Site site) {
  const Site ahead = site_moved(site, Y, 1);
  prefetch_run(address(&job->state, ahead, 0), COMPONENTS * LANES);
  prefetch_run(address(&job->rhs, ahead, 0), COMPONENTS * LANES);
  update_state(job, site);
}

DEFINE_WALK(update_ahead, PointJob, fetch_and_update)

void IN_ISA(each_point)(PointKernel kernel, const PointJob *job) {
#define AS_ENTRY(name, function) [name] = walk_##function,
  static void (*const walks[])(const PointJob *) = {POINT_KERNELS(AS_ENTRY)};
  if (kernel == UPDATE && layout_is_interleaved(&job->state.layout)) {
    update_ahead(job);
    return;
  }
  (kernel == RIGHT_SIDE && is_on_structs(job) ? right_side_of_structs : walks[kernel])(job);
}
