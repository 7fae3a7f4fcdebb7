// The exact solution U* and the initial field.
#pragma once

#include "sp/formulas/real.h"
#include "sp/problem/constants.h"

typedef struct {
  real x[AXES];
} Position;

INLINE Position position_of(const Constants *constants, Site site) {
  Position position;
  UNROLL
  for (int a = 0; a < AXES; a++) {
    position.x[a] = (coordinate(site, a) + 1) * constants->stencil[a].spacing;
  }
  return position;
}

INLINE real exact_component(Position position, int m) {
  // NPB's table ce. Each row has the factors of 1, of x, y and z, and then of their squares, cubes
  // and fourth powers.
  const number factors[COMPONENTS][13] = {
      {2, 0, 0, 4, 5, 3, 0.5, 0.02, 0.01, 0.03, 0.5, 0.4, 0.3},
      {1, 0, 0, 0, 1, 2, 3, 0.01, 0.03, 0.02, 0.4, 0.3, 0.5},
      {2, 2, 0, 0, 0, 2, 3, 0.04, 0.03, 0.05, 0.3, 0.5, 0.4},
      {2, 2, 0, 0, 0, 2, 3, 0.03, 0.05, 0.04, 0.2, 0.1, 0.3},
      {5, 4, 3, 2, 0.1, 0.4, 0.3, 0.05, 0.04, 0.03, 0.1, 0.3, 0.2}};
  const number *f = factors[m];
  real value = splat(f[0]);
  UNROLL
  for (int a = 0; a < AXES; a++) {
    real x = position.x[a];
    value += x * (f[1 + a] + x * (f[4 + a] + x * (f[7 + a] + x * f[10 + a])));
  }
  return value;
}

INLINE Five exact_state(Position position) {
  Five u;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) u.c[m] = exact_component(position, m);
  return u;
}

// Blends each pair of opposite faces, then combines the blends B as 1 - prod(1 - B).
INLINE Five initial_state(Position position) {
  Five u = five_zeros();
  UNROLL
  for (int a = 0; a < AXES; a++) {
    Position low = position, high = position;
    low.x[a] = splat(0);
    high.x[a] = splat(1);
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      real blend =
          (1 - position.x[a]) * exact_component(low, m) + position.x[a] * exact_component(high, m);
      u.c[m] += blend - u.c[m] * blend;
    }
  }
  return u;
}
