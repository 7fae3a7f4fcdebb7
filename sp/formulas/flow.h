// Pointwise quantities, and the changes of variables before and after the line solves.
//
// NPB's four matrices txinvr, ninvr, pinvr and tzetar are restated as one rule for all
// directions; docs/internals/method.md gives both forms.
#pragma once

#include "sp/formulas/real.h"
#include "sp/problem/constants.h"

enum { DENSITY, MOMENTUM, ENERGY = MOMENTUM + AXES };

// What the stencil needs of a point beside its state, and would be costly to derive again.
typedef struct {
  real inverse_density;
  real internal;  // E - rho q, which is the pressure over gamma - 1
  real heat;      // E / rho + (1 / kappa - 1) q, which is what conduction and friction diffuse
} Derived;

typedef struct {
  Five u;
  real inverse_density, internal, heat;
  real velocity[AXES];
} Flow;

// The compiler drops whatever a caller does not use.
INLINE Derived derived_from(Five u) {
  Derived derived;
  derived.inverse_density = reciprocal(u.c[DENSITY]);
  real squares = u.c[MOMENTUM + X] * u.c[MOMENTUM + X] + u.c[MOMENTUM + Y] * u.c[MOMENTUM + Y] +
                 u.c[MOMENTUM + Z] * u.c[MOMENTUM + Z];
  real twice_kinetic = squares * derived.inverse_density;
  derived.internal = u.c[ENERGY] - (number)0.5 * twice_kinetic;
  derived.heat = (u.c[ENERGY] + ((number)0.5 / CONDUCTIVITY - (number)0.5) * twice_kinetic) *
                 derived.inverse_density;
  return derived;
}

INLINE Flow flow_with(Five u, Derived derived) {
  Flow flow;
  flow.u = u;
  flow.inverse_density = derived.inverse_density;
  flow.internal = derived.internal;
  flow.heat = derived.heat;
  UNROLL
  for (int a = 0; a < AXES; a++) flow.velocity[a] = u.c[MOMENTUM + a] * flow.inverse_density;
  return flow;
}

INLINE Flow flow_of(Five u) { return flow_with(u, derived_from(u)); }

INLINE real specific_kinetic(const Flow *flow) {
  return flow->inverse_density * (flow->u.c[ENERGY] - flow->internal);
}

INLINE real sound_squared(const Flow *flow) {
  return (GAMMA * GAMMA_LESS_1) * flow->inverse_density * flow->internal;
}

INLINE real sound_speed(const Flow *flow) { return square_root(sound_squared(flow)); }

// From the residual L(U) + f to the variables w that the solves work on, times `factor`.
INLINE Five solver_variables(Five residual, const Flow *flow, number factor) {
  real inverse_sound = inverse_square_root(sound_squared(flow));
  real scale = factor * flow->inverse_density;
  real work = residual.c[ENERGY] + specific_kinetic(flow) * residual.c[DENSITY];
  Five w;
  UNROLL
  for (int a = 0; a < AXES; a++) {
    work -= flow->velocity[a] * residual.c[MOMENTUM + a];
    w.c[MOMENTUM + a] =
        scale * (residual.c[MOMENTUM + a] - flow->velocity[a] * residual.c[DENSITY]);
  }
  real acoustic = GAMMA_LESS_1 * inverse_sound * work;
  w.c[DENSITY] = factor * (residual.c[DENSITY] - acoustic * inverse_sound);
  w.c[ENERGY] = scale * acoustic;
  return w;
}

// The state after a step whose three solves gave w. `squared` is the square of the sound speed.
INLINE Five state_after(Five u, Five w, real inverse_density, real squared, real inverse_sound) {
  real acoustic = u.c[DENSITY] * w.c[ENERGY] * inverse_sound;
  real density = w.c[DENSITY] + acoustic, growth = density * inverse_density;
  // The first term less the last is the kinetic energy of the added density.
  real energy = u.c[ENERGY] * growth +
                squared * ((1 / GAMMA_LESS_1) * acoustic - (1 / (GAMMA * GAMMA_LESS_1)) * density);
  Five next;
  UNROLL
  for (int a = 0; a < AXES; a++) {
    real momentum = u.c[MOMENTUM + a];
    energy += momentum * w.c[MOMENTUM + a];
    next.c[MOMENTUM + a] = momentum + (momentum * growth + u.c[DENSITY] * w.c[MOMENTUM + a]);
  }
  next.c[DENSITY] = u.c[DENSITY] + density;
  next.c[ENERGY] = u.c[ENERGY] + energy;
  return next;
}

INLINE Five state_after_kept(Five u, Five w, real inverse_density, real sound) {
  return state_after(u, w, inverse_density, sound * sound, reciprocal(sound));
}

INLINE Five updated_state(Five u, Five w) {
  Flow flow = flow_of(u);
  real squared = sound_squared(&flow);
  return state_after(u, w, flow.inverse_density, squared, inverse_square_root(squared));
}

// Exchanges the momentum along `axis` with the one along z. It has no variable index, so the
// values stay in registers even where the axis is known only at run time.
INLINE Five normal_last(Five v, int axis) {
  real x = v.c[MOMENTUM + X], y = v.c[MOMENTUM + Y], z = v.c[MOMENTUM + Z];
  v.c[MOMENTUM + X] = axis == X ? z : x;
  v.c[MOMENTUM + Y] = axis == Y ? z : y;
  v.c[MOMENTUM + Z] = axis == X ? x : (axis == Y ? y : z);
  return v;
}

// A solve along `axis` works on the five characteristic variables, which are called waves here.
// Three of them drift with the flow, and two are sound waves.
enum { DRIFTING_WAVES = 3, FAST_WAVE = 3, SLOW_WAVE = 4 };

INLINE Five split_waves(Five w, int axis) {
  w = normal_last(w, axis);
  real normal = w.c[MOMENTUM + Z];
  w.c[FAST_WAVE] = w.c[ENERGY] + normal;
  w.c[SLOW_WAVE] = w.c[ENERGY] - normal;
  return w;
}

INLINE Five merge_waves(Five waves, int axis) {
  real fast = (number)0.5 * waves.c[FAST_WAVE], slow = waves.c[SLOW_WAVE];
  waves.c[MOMENTUM + Z] = fast - (number)0.5 * slow;
  waves.c[ENERGY] = fast + (number)0.5 * slow;
  return normal_last(waves, axis);
}
