// `real` on the CPU: LANES neighbouring points along axis 0, in one of the compiler's vectors.
// The kernels are compiled once for each instruction set, and LANES follows it.
#pragma once

#include <math.h>

#include "sp/problem/layout.h"

#ifndef LANES
#if defined(__AVX512F__)
#define LANES BY_PRECISION(8, 16)
#elif defined(__AVX2__)
#define LANES BY_PRECISION(4, 8)
#else
#define LANES BY_PRECISION(2, 4)
#endif
#endif

#include "sp/cpu/transposes.h"

#define REAL_IS_SUPPLIED

// A site is the `count` neighbouring points that one vector holds. Lanes past `count` compute on
// whatever lies there, and are never stored.
typedef struct {
  int at[AXES];
  int count;
  bool is_dense;  // a promise, constant after inlining, that is_run() holds for every field
} Site;

// A site ends at the next multiple of LANES, so those after it fill the bundles of a layout.
INLINE Site site_in(const Box *box, int a, int b, int c, bool is_dense) {
  return (Site){{a, b, c}, min_int(LANES - (a & (LANES - 1)), box->hi[0] - a), is_dense};
}

// Whether the site's points are neighbours in memory.
INLINE bool is_run(const Field *field, Site site) {
  return site.is_dense ||
         (field->layout.stride[0] == 1 && !(field->layout.bundle && site.at[0] % LANES));
}

INLINE real coordinate(Site site, int axis) {
  return axis == 0 ? (number)site.at[0] + lane_numbers() : splat(site.at[axis]);
}

// layout_offset() for layouts without bricks, which are all that this back end takes.
INLINE number *address(const Field *field, Site site, int m) {
  const Layout *layout = &field->layout;
  return field->data +
         (layout->origin + site.at[2] * layout->stride[2] + site.at[1] * layout->stride[1] +
          m * layout->component + site.at[0] * (site.is_dense ? 1 : layout->stride[0]) +
          (ptrdiff_t)(site.at[0] & -layout->bundle) * (COMPONENTS - 1));
}

// The offset in memory from a site's first point, which lies at `first` along axis 0, to the point
// in `lane`.
INLINE ptrdiff_t lane_offset(ptrdiff_t stride, int bundle, int first, int lane) {
  return lane * stride + (((first + lane) & -bundle) - (first & -bundle)) * (COMPONENTS - 1);
}

// These two handle any layout and any count. They are not inlined, since that would triple the time
// of the build.
static __attribute__((noinline, unused)) void load_strided(real *to, const number *from,
                                                           ptrdiff_t stride, ptrdiff_t component,
                                                           int bundle, int components, int first,
                                                           int count) {
#define POINT(lane) from[lane_offset(stride, bundle, first, min_int(lane, count - 1))]
  for (int m = 0; m < components; m++, from += component) to[m] = (real){EACH_LANE(POINT)};
#undef POINT
}

static __attribute__((noinline, unused)) void store_strided(number *to, const real *from,
                                                            ptrdiff_t stride, ptrdiff_t component,
                                                            int bundle, int components, int first,
                                                            int count) {
  for (int lane = 0; lane < count; lane++) {
    number *point = to + lane_offset(stride, bundle, first, lane);
    for (int m = 0; m < components; m++) point[m * component] = from[m][lane];
  }
}

INLINE bool is_whole_structs(const Field *field, Site site, int components) {
  return components == COMPONENTS && !site.is_dense && layout_is_interleaved(&field->layout) &&
         site.count == LANES;
}

INLINE bool is_adjacent_structs(const Field *field, Site site, int components) {
  return components == COMPONENTS && !site.is_dense && layout_is_interleaved(&field->layout) &&
         field->layout.stride[0] == COMPONENTS;
}

// The gathers and scatters are inlined only where the compiler knows that the field has no bundles.
// A kernel tells it so by setting `bundle` to 0 in its own copy of the job.
INLINE bool is_whole_and_strided(const Field *field, Site site) {
  return __builtin_constant_p(field->layout.bundle) && !field->layout.bundle && site.count == LANES;
}

// Structs that are not adjacent are loaded through square transposes, HEAD components at a time.
// IN_SQUARES of the five components go that way, and the rest are gathered.
enum { IN_SQUARES = COMPONENTS / HEAD * HEAD };

INLINE Five load_components(const Field *field, Site site, int first, int components) {
  const Layout *layout = &field->layout;
  const number *from = address(field, site, first);
  Five v;
  if (is_run(field, site)) {
    UNROLL
    for (int m = 0; m < components; m++) v.c[m] = load_vector(from + m * layout->component);
  } else if (is_adjacent_structs(field, site, components)) {
    v = load_structs(from);
  } else if (is_whole_structs(field, site, components)) {
    UNROLL
    for (int m = 0; m < IN_SQUARES; m += HEAD) load_heads(&v.c[m], from + m, layout->stride[0]);
    UNROLL
    for (int m = IN_SQUARES; m < COMPONENTS; m++) v.c[m] = gather(from + m, layout->stride[0]);
  } else if (is_whole_and_strided(field, site)) {
    UNROLL
    for (int m = 0; m < components; m++) {
      v.c[m] = gather(from + m * layout->component, layout->stride[0]);
    }
  } else {
    Five in_memory;  // so that `v` can stay in registers
    load_strided(in_memory.c, from, layout->stride[0], layout->component, layout->bundle,
                 components, site.at[0], site.count);
    UNROLL
    for (int m = 0; m < components; m++) v.c[m] = in_memory.c[m];
  }
  return v;
}

INLINE void store_components(const Field *field, Site site, int first, int components, Five v) {
  const Layout *layout = &field->layout;
  number *to = address(field, site, first);
  if (is_run(field, site) && site.count == LANES) {
    UNROLL
    for (int m = 0; m < components; m++) store_vector(to + m * layout->component, v.c[m]);
  } else if (is_run(field, site)) {
    UNROLL
    for (int m = 0; m < components; m++) {
      store_first(to + m * layout->component, v.c[m], site.count);
    }
  } else if (is_adjacent_structs(field, site, components) && site.count == LANES) {
    put_structs(to, v, false);
  } else if (is_whole_structs(field, site, components)) {
    UNROLL
    for (int m = 0; m < IN_SQUARES; m += HEAD) store_heads(to + m, layout->stride[0], &v.c[m]);
    UNROLL
    for (int m = IN_SQUARES; m < COMPONENTS; m++) scatter(to + m, layout->stride[0], v.c[m]);
  } else if (is_whole_and_strided(field, site)) {
    UNROLL
    for (int m = 0; m < components; m++) {
      scatter(to + m * layout->component, layout->stride[0], v.c[m]);
    }
  } else {
    Five in_memory;
    UNROLL
    for (int m = 0; m < components; m++) in_memory.c[m] = v.c[m];
    store_strided(to, in_memory.c, layout->stride[0], layout->component, layout->bundle, components,
                  site.at[0], site.count);
  }
}

INLINE real load(const Field *field, Site site, int m) {
  return load_components(field, site, m, 1).c[0];
}

INLINE void store(const Field *field, Site site, int m, real value) {
  store_components(field, site, m, 1, (Five){{value}});
}

INLINE Five load_five(const Field *field, Site site) {
  return load_components(field, site, 0, COMPONENTS);
}

INLINE void store_five(const Field *field, Site site, Five v) {
  store_components(field, site, 0, COMPONENTS, v);
}
