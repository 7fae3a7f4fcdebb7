// The formulas and the shared kernels are written over `real`: one number on a GPU, and a SIMD
// vector of neighbouring points on a CPU. Whoever includes them first defines REAL_IS_SUPPLIED and
//
//   real, Five, splat, reciprocal, square_root, inverse_square_root, at_most, value_from
//   Site (the points that one `real` stands for), coordinate, load, store, load_five, store_five
#pragma once

#ifndef REAL_IS_SUPPLIED
#error "include a back end's real.h or real.cuh before the formulas"
#endif

INLINE Site site_moved(Site site, int axis, int distance) {
  site.at[axis] += distance;
  return site;
}

INLINE Five five_zeros(void) {
  Five zeros;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) zeros.c[m] = splat(0);
  return zeros;
}
