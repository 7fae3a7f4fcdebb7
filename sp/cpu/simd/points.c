#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

#define AS_WALK(name, function) DEFINE_WALK(walk_##function, PointJob, function)
POINT_KERNELS(AS_WALK)

typedef enum { OTHER_LAYOUTS, ALL_STRUCTS, ALL_PLANAR } Layouts;

static bool is_planar(const Field *field) {
  return field->layout.stride[X] == 1 && !field->layout.bundle;
}

static bool lie_alike(const Layout *a, const Layout *b) {
  return a->origin == b->origin && a->bundle == b->bundle && layouts_share_strides(a, b);
}

static Layouts layouts_of_right_side(const PointJob *job) {
  const bool is_usual = lie_alike(&job->state.layout, &job->forcing.layout) &&
                        lie_alike(&job->state.layout, &job->rhs.layout) && is_planar(&job->out) &&
                        box_extent(&job->box, X) >= LANES;
  if (!is_usual) return OTHER_LAYOUTS;
  if (is_adjacent_structs(&job->state, (Site){{0}, LANES, false}, COMPONENTS)) return ALL_STRUCTS;
  return is_planar(&job->state) ? ALL_PLANAR : OTHER_LAYOUTS;
}

// The last vector of a line overlaps the one before it, so all are whole.
INLINE void right_side_of_line(PointJob job, int j, int k, bool planar) {
  // Restates what is known of the layouts, so that it folds into the addresses.
  if (!planar) {
    job.state.layout.component = 1;
    job.state.layout.stride[X] = COMPONENTS;
  }
  job.state.layout.bundle = job.out.layout.bundle = 0;
  job.out.layout.stride[X] = 1;
  job.forcing.layout = job.rhs.layout = job.state.layout;
  for (int i = job.box.lo[X]; i < job.box.hi[X]; i += LANES) {
    prefetch_next_line(&job, (Site){{i, j, k}, LANES, planar});
    right_side(&job, (Site){{min_int(i, job.box.hi[X] - LANES), j, k}, LANES, planar});
  }
}

static void right_side_by_lines(const PointJob *job, Layouts layouts) {
  const Box box = job->box;
  SHARE_ROWS
  for (int k = box.lo[Z]; k < box.hi[Z]; k++) {
    for (int j = box.lo[Y]; j < box.hi[Y]; j++) {
      if (layouts == ALL_PLANAR) {
        right_side_of_line(*job, j, k, true);
      } else {
        right_side_of_line(*job, j, k, false);
      }
    }
  }
}

// The update does little but stream memory, which the processor does not prefetch early enough.
INLINE void fetch_and_update(const PointJob *job, Site site) {
  prefetch_site(&job->state, site_moved(site, Y, 1));
  prefetch_site(&job->rhs, site_moved(site, Y, 1));
  update_state(job, site);
}

INLINE void fetch_and_update_planar(const PointJob *job, Site site) {
  site.is_dense = true;
  fetch_and_update(job, site);
}

DEFINE_WALK(update_structs, PointJob, fetch_and_update)
DEFINE_WALK(update_planar, PointJob, fetch_and_update_planar)

void IN_ISA(each_point)(PointKernel kernel, const PointJob *job) {
#define AS_ENTRY(name, function) [name] = walk_##function,
  static void (*const walks[])(const PointJob *) = {POINT_KERNELS(AS_ENTRY)};
  const Layouts layouts = kernel == RIGHT_SIDE ? layouts_of_right_side(job) : OTHER_LAYOUTS;
  if (kernel == UPDATE && layout_is_interleaved(&job->state.layout)) {
    update_structs(job);
  } else if (kernel == UPDATE && is_planar(&job->state) && is_planar(&job->rhs)) {
    update_planar(job);
  } else if (layouts != OTHER_LAYOUTS) {
    right_side_by_lines(job, layouts);
  } else {
    walks[kernel](job);
  }
}
