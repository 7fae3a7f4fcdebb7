// Reciprocals and square roots of a `real`, to full precision.
#pragma once

#ifdef IN_AVX512
// Intel's divider takes 16 cycles and more for eight lanes. These refine a 14-bit estimate by a
// step of fourth order instead, or of second order for a float.
INLINE real reciprocal(real x) {
  real rough = X86(_mm512_rcp14)(x), error = X86(_mm512_fnmadd)(x, rough, splat(1));
  real better = rough + rough * error;
  return BY_PRECISION(better + better * (error * error), better);
}

INLINE real inverse_square_root(real x) {
  real rough = X86(_mm512_rsqrt14)(x), error = 1 - (x * rough) * rough;
  return rough +
         (rough * error) * BY_PRECISION((1. / 2 + error * (3. / 8 + error * (5. / 16))), 0.5F);
}

INLINE real square_root(real x) { return x * inverse_square_root(x); }
#else
INLINE real reciprocal(real x) { return 1 / x; }

INLINE real square_root(real x) {
#if VECTOR_BYTES == 32 && defined(__AVX__)
  return X86(_mm256_sqrt)(x);
#else
  UNROLL
  for (int lane = 0; lane < LANES; lane++) x[lane] = BY_PRECISION(sqrt, sqrtf)(x[lane]);
  return x;
#endif
}

INLINE real inverse_square_root(real x) { return reciprocal(square_root(x)); }
#endif
