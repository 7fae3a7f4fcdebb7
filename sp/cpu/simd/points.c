#include <stdint.h>

#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/packing.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

#define AS_WALK(name, function) DEFINE_WALK(walk_##function, PointJob, function)
POINT_KERNELS(AS_WALK)

static bool is_planar(const Field *field) { return packing_of(&field->layout) == PLANAR; }

// Patches are stored in whole cache lines. So each x line must start on one, and the padding at its
// end must reach the next.
static bool takes_whole_lines(const Field *field, const Box *box) {
  const Layout *layout = &field->layout;
  const ptrdiff_t points = (ptrdiff_t)round_up((size_t)box->hi[X], CPU_CACHE_LINE);
  const ptrdiff_t strides =
      layout->stride[Y] | layout->stride[Z] | (is_planar(field) ? layout->component : 0);
  return (uintptr_t)(field->data + layout->origin) % sizeof(number[CPU_CACHE_LINE]) == 0 &&
         strides % CPU_CACHE_LINE == 0 && layout->stride[Y] >= points * layout->stride[X];
}

// The layouts of all shipped strategies do. A strategy with layouts of its own may get the plain
// walk.
static bool suits_ribbons(const PointJob *job) {
  const Box *box = &job->box;
  const Packing packing = packing_of(&job->state.layout);
  return box->lo[X] == 0 && box->hi[X] == job->constants.stencil[X].rows && job->out.data &&
         is_planar(&job->out) && takes_whole_lines(&job->out, box) &&
         (packing == STRUCTS || packing == PLANAR) && takes_whole_lines(&job->rhs, box) &&
         lie_alike(&job->state.layout, &job->forcing.layout) &&
         lie_alike(&job->state.layout, &job->rhs.layout);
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
  if (kernel == UPDATE && layout_is_interleaved(&job->state.layout)) {
    update_structs(job);
  } else if (kernel == UPDATE && is_planar(&job->state) && is_planar(&job->rhs)) {
    update_planar(job);
  } else if (kernel == RIGHT_SIDE && suits_ribbons(job)) {
    IN_ISA(right_side_in_ribbons)(job);
  } else {
    walks[kernel](job);
  }
}
