// The explicit operator L(U), as a weighted sum over the 13 points of its stencil.
#pragma once

#include "sp/formulas/flow.h"

// One row of the fourth-order dissipation, which never reads a boundary value.
typedef struct {
  real far_before, before, centre, after, far_after;
} Dissipation;

INLINE Dissipation dissipation_at(real row, int rows) {
  real rows_after = (double)(rows - 1) - row;
  Dissipation weights;
  weights.far_before = value_from(row, 2, -DISSIPATION);
  weights.before = value_from(row, 1, 4 * DISSIPATION);
  weights.after = value_from(rows_after, 1, 4 * DISSIPATION);
  weights.far_after = value_from(rows_after, 2, -DISSIPATION);
  weights.centre = -4 * DISSIPATION - 0.25 * (weights.before + weights.after);
  return weights;
}

// Adds `weight` times a point's state, and its velocities and heat as the stencil diffuses them.
// A velocity is a momentum over the density, so it only changes that momentum's weight.
INLINE Five add_diffused(Five sum, const Flow *flow, const Stencil *stencil, real weight) {
  sum.c[DENSITY] += weight * flow->u.c[DENSITY];
  UNROLL
  for (int a = 0; a < AXES; a++) {
    sum.c[MOMENTUM + a] +=
        (weight + stencil->shear[a] * flow->inverse_density) * flow->u.c[MOMENTUM + a];
  }
  real heat =
      stencil->heat_of_energy * flow->u.c[ENERGY] + stencil->heat_of_motion * flow->twice_kinetic;
  sum.c[ENERGY] += weight * flow->u.c[ENERGY];
  sum.c[ENERGY] += heat * flow->inverse_density;
  return sum;
}

// Adds a nearest neighbour's share: its diffused quantities, and `convection` times its flux.
INLINE Five add_neighbour(Five sum, const Flow *flow, const Stencil *stencil, int axis,
                          double convection, real dissipation) {
  real normal = flow->velocity[axis];
  real push = (convection * GAMMA_LESS_1) * flow->internal;
  sum = add_diffused(sum, flow, stencil, (dissipation + stencil->damping) + convection * normal);
  sum.c[MOMENTUM + axis] += push;
  sum.c[ENERGY] += normal * (push + stencil->normal_work * normal);
  return sum;
}

INLINE Five add_far_neighbour(Five sum, Five u, real dissipation) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] += dissipation * u.c[m];
  return sum;
}

// Adds the point's own share for all three axes at once.
INLINE Five add_centre(Five sum, const Flow *flow, const Constants *constants, real dissipation) {
  sum = add_diffused(sum, flow, &constants->centre, dissipation + constants->centre.damping);
  UNROLL
  for (int a = 0; a < AXES; a++) {
    sum.c[ENERGY] -=
        (2 * constants->stencil[a].normal_work * flow->velocity[a]) * flow->velocity[a];
  }
  return sum;
}

// sum + L(U) at a site whose own flow is `here`.
INLINE Five add_operator(Five sum, const Constants *constants, const Field *state, Site site,
                         const Flow *here) {
  real centre = splat(0);
  UNROLL
  for (int axis = 0; axis < AXES; axis++) {
    const Stencil *stencil = &constants->stencil[axis];
    Dissipation weights = dissipation_at(coordinate(site, axis), stencil->rows);
    Flow before = flow_of(load_five(state, site_moved(site, axis, -1)));
    sum = add_neighbour(sum, &before, stencil, axis, stencil->convection, weights.before);
    Flow after = flow_of(load_five(state, site_moved(site, axis, 1)));
    sum = add_neighbour(sum, &after, stencil, axis, -stencil->convection, weights.after);
    sum = add_far_neighbour(sum, load_five(state, site_moved(site, axis, -2)), weights.far_before);
    sum = add_far_neighbour(sum, load_five(state, site_moved(site, axis, 2)), weights.far_after);
    centre += weights.centre;
  }
  return add_centre(sum, here, constants, centre);
}
