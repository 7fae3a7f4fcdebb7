// The explicit operator L(U), as a weighted sum over the 13 points of its stencil.
#pragma once

#include "sp/formulas/flow.h"

// Returns the weight of a point's own state in the fourth-order dissipation, whose weights are (-1,
// 4, -6, 4, -1) epsilon. Near an end of a line, NPB leaves out the points past the interior. Here
// they stay in. They never change, so their terms are cancelled by the forcing, which is computed
// with this same operator. The only special case left is an end row's own weight, -5.
INLINE real own_dissipation(real row, int rows) {
  real rows_after = (number)(rows - 1) - row;
  return (-4 * DISSIPATION - value_from(row, 1, DISSIPATION)) -
         value_from(rows_after, 1, DISSIPATION);
}

// Returns the weight of each component of a point's state: `weight`, plus the viscous term of the
// velocities. A velocity is a momentum over the density, so its term only changes the weight of
// that momentum. The two shears across `axis` are equal, and using the same one for both saves an
// operation. For the centre point, `axis` is AXES.
INLINE Five weights_with_shear(real weight, real inverse_density, const Stencil *stencil,
                               int axis) {
  Five weights;
  weights.c[DENSITY] = weights.c[ENERGY] = weight;
  UNROLL
  for (int a = 0; a < AXES; a++) {
    number shear = stencil->shear[a == axis || axis == AXES ? a : (axis + 1) % AXES];
    weights.c[MOMENTUM + a] = weight + shear * inverse_density;
  }
  return weights;
}

INLINE Five add_weighted(Five sum, Five weights, Five u) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] += weights.c[m] * u.c[m];
  return sum;
}

// A nearest neighbour contributes its diffusion terms, and its flux times `convection`. This adds
// the terms for its pressure, heat and work to `sum`. The other terms are multiples of its state,
// and this returns their weights for the caller to apply.
INLINE Five start_neighbour(Five *sum, Derived derived, real normal_momentum,
                            const Stencil *stencil, int axis, number convection) {
  real normal = normal_momentum * derived.inverse_density;
  real push = (convection * GAMMA_LESS_1) * derived.internal;
  sum->c[MOMENTUM + axis] += push;
  sum->c[ENERGY] += stencil->heat_of_energy * derived.heat;
  sum->c[ENERGY] += normal * (push + stencil->normal_work * normal);
  return weights_with_shear(stencil->near_weight + convection * normal, derived.inverse_density,
                            stencil, axis);
}

INLINE Five add_neighbour(Five sum, const Flow *flow, const Stencil *stencil, int axis,
                          number convection) {
  Derived derived = {flow->inverse_density, flow->internal, flow->heat};
  Five weights =
      start_neighbour(&sum, derived, flow->u.c[MOMENTUM + axis], stencil, axis, convection);
  return add_weighted(sum, weights, flow->u);
}

INLINE real add_far_pair(real sum, real before, real after) {
  return sum - DISSIPATION * (before + after);
}

INLINE Five add_far_neighbours(Five sum, Five before, Five after) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] = add_far_pair(sum.c[m], before.c[m], after.c[m]);
  return sum;
}

// Adds the point's own share for all three axes at once.
INLINE Five add_centre(Five sum, const Flow *flow, const Constants *constants, real dissipation) {
  const Stencil *centre = &constants->centre;
  sum = add_weighted(
      sum, weights_with_shear(dissipation + centre->damping, flow->inverse_density, centre, AXES),
      flow->u);
  sum.c[ENERGY] += centre->heat_of_energy * flow->heat;
  UNROLL
  for (int a = 0; a < AXES; a++) {
    sum.c[ENERGY] -=
        (2 * constants->stencil[a].normal_work * flow->velocity[a]) * flow->velocity[a];
  }
  return sum;
}

// The four other points of the stencil along one axis.
typedef struct {
  Five far_before;
  Flow before, after;
  Five far_after;
} Arm;

INLINE Five add_arm(Five sum, const Arm *arm, const Stencil *stencil, int axis) {
  sum = add_neighbour(sum, &arm->before, stencil, axis, stencil->convection);
  sum = add_neighbour(sum, &arm->after, stencil, axis, -stencil->convection);
  return add_far_neighbours(sum, arm->far_before, arm->far_after);
}

// sum + L(U) at a site whose own flow is `here`.
INLINE Five add_operator(Five sum, const Constants *constants, const Field *state, Site site,
                         const Flow *here) {
  real centre = splat(0);
  UNROLL
  for (int axis = 0; axis < AXES; axis++) {
    const Stencil *stencil = &constants->stencil[axis];
    Arm arm;
    arm.before = flow_of(load_five(state, site_moved(site, axis, -1)));
    arm.after = flow_of(load_five(state, site_moved(site, axis, 1)));
    arm.far_before = load_five(state, site_moved(site, axis, -2));
    arm.far_after = load_five(state, site_moved(site, axis, 2));
    sum = add_arm(sum, &arm, stencil, axis);
    centre += own_dissipation(coordinate(site, axis), stencil->rows);
  }
  return add_centre(sum, here, constants, centre);
}
