// Tells the compiler how a kernel's fields are stored.
#pragma once

#include "sp/cuda/plan.h"
#include "sp/cuda/real.cuh"

constexpr __host__ __device__ bool is_in_bricks(Storage storage) {
  return storage == BRICKS || storage == PAIRED_BRICKS;
}

// Sets the values that are the same for all fields of a Storage, even with permuted axes. The
// compiler then sees them as constants, and folds them into the addresses.
template <Storage STORAGE>
INLINE Field as_turned(Field field) {
  field.layout.is_paired = STORAGE == PAIRED_BRICKS;
  field.layout.brick = is_in_bricks(STORAGE);
  if (STORAGE != PLANAR) field.layout.component = STORAGE == STRUCTS ? 1 : BRICK_POINTS;
  if (!is_in_bricks(STORAGE)) field.layout.stride[0] = STORAGE == STRUCTS ? COMPONENTS : 1;
  return field;
}

// More of them are known if the axes are the grid's own.
template <Storage STORAGE>
INLINE Field as_resident(Field field) {
  if (is_in_bricks(STORAGE)) {
    field.layout.stride[X] = COMPONENTS * BRICK_POINTS;
    UNROLL
    for (int a = 0; a < AXES; a++) field.layout.within[a] = 1 << a;
  }
  if (STORAGE == PAIRED_BRICKS) {
    field.layout.stride[Y] &= -PAIR_PITCH;
    field.layout.stride[Z] &= -PAIR_PITCH;
  }
  return as_turned<STORAGE>(field);
}
