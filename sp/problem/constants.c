#include "sp/problem/constants.h"

static const double second_order_dissipation[AXES] = {0.75, 0.75, 1.0};  // sigma

static Stencil stencil_for(int points, int axis) {
  double cells = points - 1, second = cells * cells;
  Stencil stencil = {.rows = points - 2,
                     .spacing = 1 / cells,
                     .convection = cells / 2,
                     .damping = second_order_dissipation[axis] * second,
                     .heat_of_energy = CONDUCTIVITY * VISCOSITY * second,
                     .heat_of_motion = (1 - CONDUCTIVITY) * VISCOSITY * second / 2,
                     .normal_work = VISCOSITY * second / 6};
  stencil.near_weight = stencil.damping + 4 * DISSIPATION;
  for (int a = 0; a < AXES; a++) stencil.shear[a] = VISCOSITY * second * (a == axis ? 4. / 3 : 1);
  return stencil;
}

Constants constants_for(const int grid[AXES], double dt) {
  Constants constants = {.dt = dt};
  for (int axis = 0; axis < AXES; axis++) {
    Stencil stencil = constants.stencil[axis] = stencil_for(grid[axis], axis);
    constants.centre.damping -= 2 * stencil.damping;
    constants.centre.heat_of_energy -= 2 * stencil.heat_of_energy;
    constants.centre.heat_of_motion -= 2 * stencil.heat_of_motion;
    for (int a = 0; a < AXES; a++) constants.centre.shear[a] -= 2 * stencil.shear[a];
    constants.band[axis] = (Band){.rows = stencil.rows,
                                  .outer = dt * DISSIPATION,
                                  .base = dt * stencil.near_weight,
                                  .viscous = dt * stencil.heat_of_energy,
                                  .advection = dt * stencil.convection};
  }
  return constants;
}
