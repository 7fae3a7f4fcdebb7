#include "sp/problem/constants.h"

#include <math.h>

static const double second_order_dissipation[AXES] = {0.75, 0.75, 1.0};  // sigma

static Stencil stencil_for(int points, int axis) {
  double cells = points - 1, second = cells * cells;
  Stencil stencil = {.rows = points - 2,
                     .spacing = 1 / cells,
                     .convection = cells / 2,
                     .damping = second_order_dissipation[axis] * second,
                     .heat_of_energy = CONDUCTIVITY * VISCOSITY * second,
                     .normal_work = VISCOSITY * second / 6};
  stencil.near_weight = stencil.damping + 4 * DISSIPATION;
  for (int a = 0; a < AXES; a++) stencil.shear[a] = VISCOSITY * second * (a == axis ? 4. / 3 : 1);
  return stencil;
}

// `scale` would overflow for a time step not far below this one. Any shorter time step uses the
// matrices of this one, which changes the state by far less than its rounding error.
static const double SHORTEST_MATRIX_STEP = BY_PRECISION(1e-100, 1e-12);

Constants constants_for(const int grid[AXES], double dt) {
  const double divisor = fmax(dt, SHORTEST_MATRIX_STEP) * DISSIPATION;
  Constants constants = {.scale = dt / divisor / divisor / divisor};
  for (int axis = 0; axis < AXES; axis++) {
    Stencil stencil = constants.stencil[axis] = stencil_for(grid[axis], axis);
    constants.centre.damping -= 2 * stencil.damping;
    constants.centre.heat_of_energy -= 2 * stencil.heat_of_energy;
    for (int a = 0; a < AXES; a++) constants.centre.shear[a] -= 2 * stencil.shear[a];
    // The dissipation adds 6 to the diagonal, or 5 in an end row. The two entries beside the
    // diagonal already bring in 8 through `base`, which leaves -2 or -3.
    constants.band[axis] = (Band){.rows = stencil.rows,
                                  .base = stencil.near_weight / DISSIPATION,
                                  .viscous = stencil.heat_of_energy / DISSIPATION,
                                  .advection = stencil.convection / DISSIPATION,
                                  .diagonal = 1 / divisor - 2,
                                  .end_diagonal = 1 / divisor - 3};
  }
  // A step so long that NPB's own matrices overflow must not pass here either.
  if (isinf((number)(dt * constants.centre.damping))) constants.scale = NAN;
  return constants;
}
