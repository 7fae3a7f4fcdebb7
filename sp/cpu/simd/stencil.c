// The right-hand side of a ribbon, for every layout and every strategy.
//
// Each vector of the ribbon's own plane is loaded and derived once, into a window. Neighbours along
// y are then the window's next lines, and neighbours along x are shuffles of adjacent patches. The
// prefetches for the next patch and the next ribbon are spread evenly among the arithmetic.
#include "sp/cpu/simd/ribbon.h"
#include "sp/formulas/residual.h"

// What the loops read of a ribbon. It is a private copy, which no store can alias.
typedef struct {
  Constants constants;
  Steps steps, coefficient_steps;
  const number *state, *forcing;  // where the ribbon starts
  number *rhs, *coefficients;     // likewise
  ptrdiff_t to_next;              // from there to the next ribbon
  int lines, vectors;
  bool is_stored;        // the result goes to `rhs`, and not into the solve along x
  const real *across_x;  // each line's share of own_dissipation(), from y and z
} Sweep;

// One line of a patch.
typedef struct {
  int vector, line;
  ptrdiff_t at;     // from the ribbon's start
  ptrdiff_t ahead;  // likewise, to the part of the next ribbon that it prefetches
  const Point *before, *own, *after;
  real along_x;  // its share of own_dissipation()
} Spot;

INLINE Point *window_of(Workspace *work, int vector) {
  return work->window[(unsigned)(vector + 1) % 3] + HALO;
}

INLINE Spot first_spot(const Sweep *sweep, Workspace *work, int vector) {
  const ptrdiff_t x = sweep->steps.to[X];
  return (Spot){.vector = vector,
                .at = vector * x,
                .ahead = sweep->to_next + vector * x * RIBBON_LINES,
                .before = window_of(work, vector - 1),
                .own = window_of(work, vector),
                .after = window_of(work, vector + 1),
                .along_x = own_dissipation((number)(vector * LANES) + lane_numbers(),
                                           sweep->constants.stencil[X].rows)};
}

INLINE void next_spot(const Sweep *sweep, Spot *spot) {
  spot->line++;
  spot->at += sweep->steps.to[Y];
  spot->ahead += sweep->steps.to[X];
  spot->before++;
  spot->own++;
  spot->after++;
  forget_loaded_values();
}

// The state so many patches along x and planes along z from the spot.
INLINE const number *state_near(const Sweep *sweep, const Spot *spot, int patches, int planes) {
  return sweep->state + spot->at + patches * sweep->steps.to[X] + planes * sweep->steps.to[Z];
}

INLINE void load_point(Point *to, const number *from, Steps steps, bool derives) {
  const Five u = load_packed(from, steps);
  keep(&to->u, u);
  if (derives) to->derived = derived_from(u);
}

// The patches beyond the ends of the lines are only neighbours along x, and so need no rim.
INLINE void load_window(const Sweep *sweep, Workspace *work, int vector) {
  const Steps steps = sweep->steps;
  const number *u = sweep->state + vector * steps.to[X];
  Point *window = window_of(work, vector);
  for (int n = 0; n < sweep->lines; n++) load_point(window + n, u + n * steps.to[Y], steps, true);
  if (vector < 0 || vector == sweep->vectors) return;
  UNROLL
  for (int n = 0; n < 2 * HALO; n++) {
    const int line = n < HALO ? -1 - n : sweep->lines + n - HALO;
    load_point(window + line, u + line * steps.to[Y], steps, n % HALO == 0);
    fetch_soon(u + line * steps.to[Y] + steps.to[X], steps);
  }
}

INLINE Five add_side(Five sum, Flow flow, const Sweep *sweep, int axis, int side) {
  const Stencil *stencil = &sweep->constants.stencil[axis];
  return add_neighbour(sum, &flow, stencil, axis, (number)-side * stencil->convection);
}

// The far points weigh all components alike, so they join the forcing before it is shuffled.
INLINE Five forcing_and_z(const Sweep *sweep, const Spot *spot) {
  const Steps steps = sweep->steps;
  fetch_later(sweep->state + spot->ahead + HALO * steps.to[Z], steps);
  Five sum = unpacked(add_far_neighbours(load_raw(sweep->forcing + spot->at, steps),
                                         load_raw(state_near(sweep, spot, 0, -2), steps),
                                         load_raw(state_near(sweep, spot, 0, 2), steps)),
                      steps);
  sum = add_side(sum, flow_of(load_packed(state_near(sweep, spot, 0, -1), steps)), sweep, Z, -1);
  fetch_soon(state_near(sweep, spot, 1, -2), steps);
  return add_side(sum, flow_of(load_packed(state_near(sweep, spot, 0, 1), steps)), sweep, Z, 1);
}

#define ALONG_X(part, distance) \
  shifted(spot->before->part, spot->own->part, spot->after->part, distance)

INLINE Five start_along_x(Five *sum, const Sweep *sweep, const Spot *spot, int side) {
  const Stencil *stencil = &sweep->constants.stencil[X];
  const Derived derived = {ALONG_X(derived.inverse_density, side), ALONG_X(derived.internal, side),
                           ALONG_X(derived.heat, side)};
  return start_neighbour(sum, derived, ALONG_X(u.c[MOMENTUM + X], side), stencil, X,
                         (number)-side * stencil->convection);
}

// Does the work of add_arm() one component at a time, since the registers cannot hold the shuffled
// neighbours of all five. The far points along y have the same weight, and join those along x.
INLINE void add_along_x(Five *total, const Sweep *sweep, const Spot *spot) {
  Five sum = *total;
  fetch_soon(state_near(sweep, spot, 1, 2), sweep->steps);
  const Five before = start_along_x(&sum, sweep, spot, -1);
  const Five after = start_along_x(&sum, sweep, spot, 1);
  fetch_soon(state_near(sweep, spot, 1, -1), sweep->steps);
  UNROLL
  for (int n = 0; n < COMPONENTS; n++) {
    const int m = (MOMENTUM + X + n) % COMPONENTS;  // that momentum is shuffled already
    real near = sum.c[m] + before.c[m] * ALONG_X(u.c[m], -1);
    near += after.c[m] * ALONG_X(u.c[m], 1);
    total->c[m] = add_far_pair(near, ALONG_X(u.c[m], -2) + spot->own[-2].u.c[m],
                               ALONG_X(u.c[m], 2) + spot->own[2].u.c[m]);
  }
  fetch_soon(state_near(sweep, spot, 1, 1), sweep->steps);
}

INLINE Flow flow_at(const Point *point) { return flow_with(point->u, point->derived); }

INLINE Five add_along_y(Five sum, const Sweep *sweep, const Spot *spot) {
  fetch_soon(sweep->forcing + spot->at + sweep->steps.to[X], sweep->steps);
  sum = add_side(sum, flow_at(spot->own - 1), sweep, Y, -1);
  fetch_later(sweep->forcing + spot->ahead, sweep->steps);
  return add_side(sum, flow_at(spot->own + 1), sweep, Y, 1);
}

INLINE void store_spot(const Sweep *sweep, Workspace *work, const Spot *spot, Five w,
                       const Flow *here) {
  const int place = outbox_place(spot->vector), first = spot->vector - place;
  Five *unsolved = work->unsolved.of[spot->line], *coefficients = work->coefficients.of[spot->line];
  keep(&unsolved[place], w);
  keep(&coefficients[place], (Five){{here->velocity[X], here->velocity[Y], here->velocity[Z],
                                     here->inverse_density, sound_speed(here)}});
  if (place < LINE_VECTORS - 1 && spot->vector < sweep->vectors - 1) return;
  const Steps steps = sweep->coefficient_steps;
  put_packed(sweep->rhs + spot->at - place * sweep->steps.to[X], sweep->steps, unsolved,
             work->streams);
  put_packed(sweep->coefficients + first * steps.to[X] + spot->line * steps.to[Y], steps,
             coefficients, work->streams);
}

INLINE void stage_spot(const Sweep *sweep, Workspace *work, const Spot *spot, Five w,
                       const Flow *here) {
  const Band *band = sweep->constants.band;
  keep(&work->staged[spot->line].sum, split_waves(w, X));
  work->staged[spot->line].column = column_of_flow(&band[X], here, X);
  if (!work->y_columns) return;
  work->y_columns[spot->vector].of[spot->line] = column_of_flow(&band[Y], here, Y);
}

INLINE void finish_spot(Five sum, const Sweep *sweep, Workspace *work, const Spot *spot) {
  const Flow here = flow_at(spot->own);
  sum = add_centre(sum, &here, &sweep->constants, spot->along_x + sweep->across_x[spot->line]);
  fetch_soon(state_near(sweep, spot, 2, 0), sweep->steps);
  const Five w = solver_variables(sum, &here, sweep->constants.scale);
  if (sweep->is_stored) {
    store_spot(sweep, work, spot, w, &here);
  } else {
    stage_spot(sweep, work, spot, w, &here);
  }
}

// The arm along x has a loop of its own, since its shuffles need the registers.
INLINE void form_patch(const Sweep *sweep, Workspace *work, int vector) {
  const Spot first = first_spot(sweep, work, vector);
  Staged *staged = work->staged;
  for (Spot spot = first; spot.line < sweep->lines; next_spot(sweep, &spot)) {
    keep(&staged[spot.line].sum, forcing_and_z(sweep, &spot));
  }
  for (Spot spot = first; spot.line < sweep->lines; next_spot(sweep, &spot)) {
    add_along_x(&staged[spot.line].sum, sweep, &spot);
  }
  for (Spot spot = first; spot.line < sweep->lines; next_spot(sweep, &spot)) {
    finish_spot(add_along_y(staged[spot.line].sum, sweep, &spot), sweep, work, &spot);
  }
}

INLINE void form_ribbon(Packing packing, Workspace *work, Ribbon ribbon, Ribbon next,
                        bool is_stored) {
  const PointJob *job = work->job;
  const Stencil *stencil = job->constants.stencil;
  const ptrdiff_t start = start_of(&job->state, ribbon);
  real across_x[RIBBON_LINES];
  for (int n = 0; n < ribbon.lines; n++) {
    across_x[n] = own_dissipation(splat(ribbon.j + n), stencil[Y].rows) +
                  own_dissipation(splat(ribbon.k), stencil[Z].rows);
  }
  const Sweep sweep = {
      .constants = job->constants,
      .steps = steps_in(&job->state.layout, packing),
      .coefficient_steps = steps_in(&job->out.layout, PLANAR),
      .state = job->state.data + start,
      .forcing = job->forcing.data + start,
      .rhs = job->rhs.data + start,
      .coefficients = is_stored ? job->out.data + start_of(&job->out, ribbon) : NULL,
      .to_next = next.lines ? start_of(&job->state, next) - start : 0,
      .lines = ribbon.lines,
      .vectors = work->vectors,
      .is_stored = is_stored,
      .across_x = across_x};
  // The window is one patch ahead. It starts before the lines, and ends with the points that the
  // stencil reads after them.
  for (int vector = -2; vector < sweep.vectors; vector++) {
    if ((vector + 1) * LANES < stencil[X].rows + HALO) load_window(&sweep, work, vector + 1);
    if (vector < 0) continue;
    form_patch(&sweep, work, vector);
    if (!is_stored) IN_ISA(eliminate_patch)(work, sweep.lines, vector);
  }
}

void IN_ISA(store_ribbon)(Workspace *work, Ribbon ribbon, Ribbon next) {
  if (work->packing == PLANAR) {
    form_ribbon(PLANAR, work, ribbon, next, true);
  } else {
    form_ribbon(STRUCTS, work, ribbon, next, true);
  }
}

void IN_ISA(eliminate_ribbon)(Workspace *work, Ribbon ribbon, Ribbon next) {
  FOR_PACKING(work->packing, form_ribbon, work, ribbon, next, false);
}
