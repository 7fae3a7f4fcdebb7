// The right-hand side of a ribbon. Neighbours along x are shuffles of adjacent bundles, and what
// is derived from a point is kept for the seven stencils that use it.
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/ribbon.h"

INLINE Derived *derived_line(const Bench *bench, int line, int k) {
  return bench->derived +
         ((k + 3) % 3 * RIMMED_LINES + line + 1) * (ptrdiff_t)(bench->vectors + 2) + 1;
}

// A line whose own stencils will be formed needs the boundary at both its ends too.
INLINE void derive_line(const Bench *bench, Ribbon ribbon, int line, int k, bool with_ends) {
  const Five *u = bundles_of(&bench->job->state, ribbon.j + line, k);
  Derived *derived = derived_line(bench, line, k);
  const int end = with_ends ? bench->job->box.hi[X] / LANES + 1 : bench->vectors;
  for (int v = -with_ends; v < end; v++) derived[v] = derived_from(u[v]);
}

void IN_ISA(start_ribbons)(const Bench *bench, Ribbon first) {
  for (int line = 0; line < first.lines; line++) {
    derive_line(bench, first, line, first.k - 1, false);
    derive_line(bench, first, line, first.k, true);
  }
}

INLINE Five state_along_x(const Five *u, int distance) {
  Five moved;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    moved.c[m] = shifted(u[-1].c[m], u->c[m], u[1].c[m], distance);
  }
  return moved;
}

INLINE Flow flow_along_x(const Five *u, const Derived *derived, int distance) {
#define MOVED(part) shifted(derived[-1].part, derived->part, derived[1].part, distance)
  return flow_with(state_along_x(u, distance),
                   (Derived){MOVED(inverse_density), MOVED(internal), MOVED(heat)});
#undef MOVED
}

INLINE Arm arm_along_x(const Five *u, const Derived *derived) {
  u = opaque(u), derived = opaque(derived);
  return (Arm){state_along_x(u, -2), flow_along_x(u, derived, -1), flow_along_x(u, derived, 1),
               state_along_x(u, 2)};
}

INLINE Arm arm_across(const Five *u, ptrdiff_t stride, const Derived *before,
                      const Derived *after) {
#define MOVED(distance) (*(const Five *)((const number *)u + (distance)*stride))
  return (Arm){MOVED(-2), flow_with(MOVED(-1), *before), flow_with(MOVED(1), *after), MOVED(2)};
#undef MOVED
}

// One loop for each axis: its constants then stay in registers, and the sums in the first cache.
INLINE void stage_line(const Bench *bench, const Constants *constants, Ribbon ribbon, int line,
                       Upcoming upcoming) {
  const PointJob *job = bench->job;
  const int j = ribbon.j + line, k = ribbon.k, vectors = bench->vectors;
  const ptrdiff_t to_y = job->state.layout.stride[Y], to_z = job->state.layout.stride[Z];
  const Five *u = bundles_of(&job->state, j, k), *forcing = bundles_of(&job->forcing, j, k);
  const Stencil *stencil = constants->stencil;
  const real across =
      own_dissipation(splat(j), stencil[Y].rows) + own_dissipation(splat(k), stencil[Z].rows);
  const Derived *derived = derived_line(bench, line, k), *below = derived_line(bench, line, k - 1),
                *above = derived_line(bench, line, k + 1);
  Staged *staged = staged_line(bench, line);
  for (int v = 0; v < vectors; v++) {
    prefetch_five(upcoming.forcing + v);
    Arm arm = arm_across(u + v, to_z, below + v, above + v);
    staged[v].waves = add_arm(forcing[v], &arm, &stencil[Z], Z);
  }
  for (int v = 0; v < vectors; v++) {
    Arm arm = arm_across(u + v, to_y, derived + v - (vectors + 2), derived + v + (vectors + 2));
    staged[v].waves = add_arm(staged[v].waves, &arm, &stencil[Y], Y);
  }
  for (int v = 0; v < vectors; v++) {
    prefetch_five(upcoming.state + v);
    Arm arm = arm_along_x(u + v, derived + v);
    staged[v].waves = add_arm(staged[v].waves, &arm, &stencil[X], X);
  }
  for (int v = 0; v < vectors; v++) {
    Flow here = flow_with(u[v], derived[v]);
    Five residual = add_centre(staged[v].waves, &here, constants, bench->along_x[v] + across);
    staged[v] = (Staged){split_waves(solver_variables(residual, &here, constants->dt), X),
                         column_of_flow(&constants->band[X], &here, X)};
  }
}

void IN_ISA(stage_ribbon)(const Bench *bench, Ribbon ribbon, Upcoming upcoming) {
  const Constants constants = bench->job->constants;  // no store can alias a private copy
  const ptrdiff_t pitch = bench->job->state.layout.stride[Y] / (COMPONENTS * LANES);
  derive_line(bench, ribbon, -1, ribbon.k, false);
  derive_line(bench, ribbon, ribbon.lines, ribbon.k, false);
  for (int line = 0; line < ribbon.lines; line++) {
    derive_line(bench, ribbon, line, ribbon.k + 1, true);
    stage_line(bench, &constants, ribbon, line, upcoming);
    upcoming.forcing += pitch, upcoming.state += pitch;
  }
}
