// `real` on a GPU: a thread works on one point.
#pragma once

#include "sp/cuda/intrinsics.cuh"
#include "sp/problem/layout.h"

#define REAL_IS_SUPPLIED

using real = number;

struct Five {
  real c[COMPONENTS];
};

struct Site {
  int at[AXES];
};

INLINE real splat(number value) { return value; }

// One third-order Newton step refines the hardware's 20 bits to full precision, without the
// branches of a division.
INLINE real reciprocal(real x) {
  real rough = rough_reciprocal(x), error = fma(-x, rough, (real)1);
  return fma(rough, fma(error, error, error), rough);
}

// This also takes one step of third order. The result is not finite for zero, or for a denormal
// that counts as zero.
INLINE real inverse_square_root(real x) {
  real rough = rough_inverse_root(x), error = fma(-x * rough, rough, (real)1);
  return fma(rough * error, fma(error, (real)0.375, (real)0.5), rough);
}

INLINE real square_root(real x) { return x * inverse_square_root(x); }
INLINE real at_most(real x, number limit) { return fmin(x, limit); }
INLINE real value_from(real x, number threshold, number value) {
  return x >= threshold ? value : 0;
}
INLINE real coordinate(Site site, int axis) { return site.at[axis]; }

// Only load_five() and store_five() know paired bricks.
INLINE number *address(const Field *field, Site site, int m) {
  return field->data + plain_offset(&field->layout, m, site.at);
}

INLINE real load(const Field *field, Site site, int m) { return *address(field, site, m); }

INLINE void store(const Field *field, Site site, int m, real value) {
  *address(field, site, m) = value;
}

INLINE Five load_paired(const number *first_pair, const number *second_pair, const number *last) {
  const TwoNumbers first = load_together(first_pair), second = load_together(second_pair);
  return {{first.x, first.y, second.x, second.y, *last}};
}

// The kernels of a time step set is_paired to a compile-time constant, so this function and the
// next have no branch there.
INLINE Five load_five(const Field *field, Site site) {
  if (field->layout.is_paired) {
    const PairedOffsets offsets = paired_offsets(&field->layout, site.at);
    const number *pairs = field->data + offsets.pairs;
    return load_paired(pairs, pairs + PAIR_PITCH, field->data + offsets.last);
  }
  Five v;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) v.c[m] = load(field, site, m);
  return v;
}

INLINE void store_five(const Field *field, Site site, Five v) {
  if (field->layout.is_paired) {
    const PairedOffsets offsets = paired_offsets(&field->layout, site.at);
    store_together(field->data + offsets.pairs, {v.c[0], v.c[1]});
    store_together(field->data + offsets.pairs + PAIR_PITCH, {v.c[2], v.c[3]});
    field->data[offsets.last] = v.c[PAIRED_COMPONENTS];
    return;
  }
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) store(field, site, m, v.c[m]);
}
