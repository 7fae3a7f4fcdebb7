// Prints the largest relative error of the reciprocal and the roots, in units of DBL_EPSILON.
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "sp/cpu/real.h"

static void keep_worst(double *worst, double value, long double exact) {
  double error = (double)fabsl(value / exact - 1) / DBL_EPSILON;
  if (isnan(error) || error > *worst) *worst = error;
}

int main(void) {
  double worst[3] = {0};
  srand48(1);
  for (int trial = 0; trial < 200000; trial++) {
    real x;
    for (int lane = 0; lane < LANES; lane++) x[lane] = exp2(200 * drand48() - 100);
    real inverse = reciprocal(-x), root = square_root(x), inverse_root = inverse_square_root(x);
    for (int lane = 0; lane < LANES; lane++) {
      keep_worst(&worst[0], inverse[lane], -1.0L / x[lane]);
      keep_worst(&worst[1], root[lane], sqrtl(x[lane]));
      keep_worst(&worst[2], inverse_root[lane], 1 / sqrtl(x[lane]));
    }
  }
  printf("%g %g %g\n", worst[0], worst[1], worst[2]);
}
