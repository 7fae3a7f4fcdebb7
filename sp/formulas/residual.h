// The explicit operator L(U), as a weighted sum over the 13 points of its stencil.
#pragma once

#include "sp/formulas/flow.h"

// The fourth-order dissipation has the weights (-1, 4, -6, 4, -1) epsilon. Near an end, NPB leaves
// out the points past the interior. Here they stay in: they never change, so the forcing, which
// this operator makes, cancels them. Only an end row's own weight then differs, and is -5.
INLINE real own_dissipation(real row, int rows) {
  real rows_after = (number)(rows - 1) - row;
  return (-4 * DISSIPATION - value_from(row, 1, DISSIPATION)) -
         value_from(rows_after, 1, DISSIPATION);
}

// Adds `weight` times a point's state, and its velocities and heat as the stencil diffuses them.
// A velocity is a momentum over the density, so it only changes that momentum's weight.
// Across `axis` the two shears are equal, and reading just one of them saves an operation.
INLINE Five add_diffused(Five sum, const Flow *flow, const Stencil *stencil, int axis,
                         real weight) {
  sum.c[DENSITY] += weight * flow->u.c[DENSITY];
  UNROLL
  for (int a = 0; a < AXES; a++) {
    number shear = stencil->shear[a == axis || axis == AXES ? a : (axis + 1) % AXES];
    sum.c[MOMENTUM + a] += (weight + shear * flow->inverse_density) * flow->u.c[MOMENTUM + a];
  }
  sum.c[ENERGY] += weight * flow->u.c[ENERGY];
  sum.c[ENERGY] += stencil->heat_of_energy * flow->heat;
  return sum;
}

// Adds a nearest neighbour's share: its diffused quantities, and `convection` times its flux.
INLINE Five add_neighbour(Five sum, const Flow *flow, const Stencil *stencil, int axis,
                          number convection) {
  real normal = flow->velocity[axis];
  real push = (convection * GAMMA_LESS_1) * flow->internal;
  sum = add_diffused(sum, flow, stencil, axis, stencil->near_weight + convection * normal);
  sum.c[MOMENTUM + axis] += push;
  sum.c[ENERGY] += normal * (push + stencil->normal_work * normal);
  return sum;
}

INLINE Five add_far_neighbours(Five sum, Five before, Five after) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] -= DISSIPATION * (before.c[m] + after.c[m]);
  return sum;
}

// Adds the point's own share for all three axes at once.
INLINE Five add_centre(Five sum, const Flow *flow, const Constants *constants, real dissipation) {
  sum = add_diffused(sum, flow, &constants->centre, AXES, dissipation + constants->centre.damping);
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
