#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

#define AS_WALK(name, function)                                                            \
  INLINE void visit_##function(const PointJob *job, Site site) {                           \
    if ((name) == RIGHT_SIDE) prefetch_next_line(job, site.at[X], site.at[Y], site.at[Z]); \
    function(job, site);                                                                   \
  }                                                                                        \
  DEFINE_WALK(walk_##function, PointJob, visit_##function)
POINT_KERNELS(AS_WALK)

void IN_ISA(each_point)(PointKernel kernel, const PointJob *job) {
#define AS_ENTRY(name, function) [name] = walk_##function,
  static void (*const walks[])(const PointJob *) = {POINT_KERNELS(AS_ENTRY)};
  walks[kernel](job);
}
