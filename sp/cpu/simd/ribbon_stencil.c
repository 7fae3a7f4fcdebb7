// The right-hand side of a ribbon. Neighbours along x are shuffles of adjacent bundles, and what
// is derived from a point is kept for the seven stencils that use it.
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/ribbon.h"

INLINE Derived *derived_line(const ThreadScratch *scratch, int line, int k) {
  return scratch->derived +
         ((k + 3) % 3 * RIMMED_LINES + line + 1) * (ptrdiff_t)(scratch->vectors + 2) + 1;
}

// Set `with_ends` if the stencils of this line's own points will be formed. They also need the
// boundary point at each end of the line.
INLINE void derive_line(const ThreadScratch *scratch, Ribbon ribbon, int line, int k,
                        bool with_ends) {
  const Five *u = bundles_of(&scratch->job->state, ribbon.j + line, k);
  Derived *derived = derived_line(scratch, line, k);
  const int end = with_ends ? scratch->job->box.hi[X] / LANES + 1 : scratch->vectors;
  const int first = with_ends ? -1 : 0;
  for (int v = first; v < end; v++) derived[v] = derived_from(u[v]);
}

void IN_ISA(start_ribbons)(const ThreadScratch *scratch, Ribbon first) {
  for (int line = 0; line < first.lines; line++) {
    derive_line(scratch, first, line, first.k - 1, false);
    derive_line(scratch, first, line, first.k, true);
  }
}

INLINE real state_along_x(const Five *u, int m, int distance) {
  return shifted(u[-1].c[m], u->c[m], u[1].c[m], distance);
}

INLINE Five start_along_x(Five *sum, const Five *u, const Derived *derived, const Stencil *stencil,
                          int distance) {
#define SHIFTED(part) shifted(derived[-1].part, derived->part, derived[1].part, distance)
  return start_neighbour(sum, (Derived){SHIFTED(inverse_density), SHIFTED(internal), SHIFTED(heat)},
                         state_along_x(u, MOMENTUM + X, distance), stencil, X,
                         (number)-distance * stencil->convection);
#undef SHIFTED
}

// Does the work of add_arm() one component at a time, since the registers cannot hold the shuffled
// neighbours of all five.
INLINE void add_arm_along_x(Five *total, const Five *u, const Derived *derived,
                            const Stencil *stencil) {
  Five sum = *total;
  const Five before = start_along_x(&sum, u, derived, stencil, -1);
  const Five after = start_along_x(&sum, u, derived, stencil, 1);
  UNROLL
  for (int n = 0; n < COMPONENTS; n++) {
    const int m = (MOMENTUM + X + n) % COMPONENTS;  // that momentum is shuffled already
    real near = sum.c[m] + before.c[m] * state_along_x(u, m, -1);
    near += after.c[m] * state_along_x(u, m, 1);
    total->c[m] = add_far_pair(near, state_along_x(u, m, -2), state_along_x(u, m, 2));
    forget_loaded_values();
  }
}

INLINE const Five *moved(const Five *u, ptrdiff_t numbers) {
  return (const Five *)((const number *)u + numbers);
}

INLINE Arm arm_across(const Five *u, ptrdiff_t stride, const Derived *before,
                      const Derived *after) {
  return (Arm){*moved(u, -2 * stride), flow_with(*moved(u, -stride), *before),
               flow_with(*moved(u, stride), *after), *moved(u, 2 * stride)};
}

// Where one line of a ribbon lies.
typedef struct {
  const Five *u, *forcing;
  Derived *below, *derived, *above;
  Staged *staged;
  real own;  // its share of own_dissipation(), from y and z
} Line;

// Each axis has its own loop, so that its constants stay in registers and the sums in the L1 cache.
INLINE void stage_line(const ThreadScratch *scratch, const Constants *constants, Line line,
                       Upcoming upcoming) {
  const ptrdiff_t to_y = scratch->job->state.layout.stride[Y],
                  to_z = scratch->job->state.layout.stride[Z];
  const int vectors = scratch->vectors;
  const Five *u = line.u, *forcing = line.forcing;
  const Stencil *stencil = constants->stencil;
  const Derived *derived = line.derived;
  Staged *staged = line.staged;
  // The plane above will need the boundary at both ends of its line.
  const int end = scratch->job->box.hi[X] / LANES;
  line.above[-1] = derived_from(*moved(u - 1, to_z));
  if (end == vectors) line.above[end] = derived_from(*moved(u + end, to_z));
  for (int v = 0; v < vectors; v++) {
    line.above[v] = derived_from(*moved(u + v, to_z));
    Arm arm = arm_across(u + v, to_z, line.below + v, line.above + v);
    staged[v].waves = add_arm(forcing[v], &arm, &stencil[Z], Z);
  }
  for (int v = 0; v < vectors; v++) {
    if (upcoming.foot) prefetch_five(upcoming.foot + v);
    Arm arm = arm_across(u + v, to_y, derived + v - (vectors + 2), derived + v + (vectors + 2));
    staged[v].waves = add_arm(staged[v].waves, &arm, &stencil[Y], Y);
  }
  // These two loops read little that is new, so they fetch for the next line's first loop.
  const Five *next = moved(u, to_y);
  for (int v = 0; v < vectors; v++) {
    prefetch_five(upcoming.state + v);
    prefetch_five_near(moved(next + v, 2 * to_z));
    prefetch_five_near(moved(forcing + v, to_y));
    add_arm_along_x(&staged[v].waves, u + v, derived + v, &stencil[X]);
  }
  for (int v = 0; v < vectors; v++) {
    prefetch_five_near(moved(next + v, -to_z));
    prefetch_five_near(moved(next + v, -2 * to_z));
    prefetch_five_near(moved(next + v, to_z));
    Flow here = flow_with(u[v], derived[v]);
    Five residual = add_centre(staged[v].waves, &here, constants, scratch->along_x[v] + line.own);
    staged[v] = (Staged){split_waves(solver_variables(residual, &here, constants->scale), X),
                         column_of_flow(&constants->band[X], &here, X)};
  }
}

void IN_ISA(stage_ribbon)(const ThreadScratch *shared, Ribbon ribbon, Upcoming upcoming) {
  // No store can alias a private copy.
  const ThreadScratch scratch = *shared;
  const Constants constants = scratch.job->constants;
  const ptrdiff_t pitch = scratch.job->state.layout.stride[Y] / (COMPONENTS * LANES);
  const int j = ribbon.j, k = ribbon.k, derived_pitch = scratch.vectors + 2;
  const real along_z = own_dissipation(splat(k), constants.stencil[Z].rows);
  derive_line(&scratch, ribbon, -1, k, false);
  derive_line(&scratch, ribbon, ribbon.lines, k, false);
  Line line = {bundles_of(&scratch.job->state, j, k),
               bundles_of(&scratch.job->forcing, j, k),
               derived_line(&scratch, 0, k - 1),
               derived_line(&scratch, 0, k),
               derived_line(&scratch, 0, k + 1),
               scratch.staged,
               {0}};
  for (int n = 0; n < ribbon.lines; n++) {
    line.staged = staged_line(&scratch, n);
    line.own = along_z + own_dissipation(splat(j + n), constants.stencil[Y].rows);
    stage_line(&scratch, &constants, line, upcoming);
    line.u += pitch;
    line.forcing += pitch;
    upcoming.state += pitch;
    line.below += derived_pitch;
    line.derived += derived_pitch;
    line.above += derived_pitch;
    if (upcoming.foot) upcoming.foot += pitch;
  }
}
