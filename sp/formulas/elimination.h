// The three pentadiagonal matrices of a line, and Gaussian elimination without pivoting, a row at a
// time. The drift matrix is for the waves that move with the flow, and the fast and slow ones are
// for the two sound waves. The boundary unknowns are zero, so a line has only its interior rows,
// and elimination starts from two rows of zeros.
#pragma once

#include "sp/formulas/flow.h"

enum { DRIFT_MATRIX, FAST_MATRIX, SLOW_MATRIX, MATRICES };

INLINE int matrix_of_wave(int wave) {
  return wave < DRIFTING_WAVES ? DRIFT_MATRIX : FAST_MATRIX + wave - FAST_WAVE;
}

// What one point puts into its column of the matrices: the drift matrix's entries below and above
// the diagonal, and what the sound speed adds to them or takes from them.
typedef struct {
  real below, above, sound;
} Column;

INLINE Column column_of(const Band *band, real inverse_density, real velocity, real sound) {
  real diffusion = at_most(-band->base - band->viscous * inverse_density, -band->base);
  Column column = {diffusion - band->advection * velocity, diffusion + band->advection * velocity,
                   band->advection * sound};
  return column;
}

INLINE Column column_of_flow(const Band *band, const Flow *flow, int axis) {
  return column_of(band, flow->inverse_density, flow->velocity[axis], sound_speed(flow));
}

INLINE Column boundary_column(void) {
  Column column = {splat(0), splat(0), splat(0)};
  return column;
}

INLINE real sound_sign(int matrix) { return splat(matrix == FAST_MATRIX ? 1 : -1); }

INLINE real entry_below(Column column, int matrix) {
  return matrix == DRIFT_MATRIX ? column.below : column.below - sound_sign(matrix) * column.sound;
}

INLINE real entry_above(Column column, int matrix) {
  return matrix == DRIFT_MATRIX ? column.above : column.above + sound_sign(matrix) * column.sound;
}

INLINE number diagonal_weight(const Band *band, int row) {
  return row == 0 || row == band->rows - 1 ? band->end_diagonal : band->diagonal;
}

INLINE real diagonal_entry(number weight, Column column) {
  return (weight - column.below) - column.above;
}

// An eliminated row reads x[k] + next x[k+1] + second x[k+2] = y. The matrix's outermost entries
// are 1, so `second` is also the inverse of the row's pivot.
typedef struct {
  real next, second;
} Upper;

typedef struct {
  real lower;  // what is left of the entry before the diagonal
  Upper upper;
} Pivot;

// The three steps that factor a row. Each takes entries of the matrix, and of the rows before it.
INLINE real reduced_lower(real lower, real two_back_next) { return lower - two_back_next; }

INLINE real inverse_pivot(real diagonal, real reduced, real two_back_second, real one_back_next) {
  return reciprocal((diagonal - two_back_second) - reduced * one_back_next);
}

INLINE real reduced_upper(real upper, real reduced, real one_back_second, real inverse) {
  return (upper - reduced * one_back_second) * inverse;
}

// A row that only pads the line gets an inverse pivot of zero, and so an unknown of zero.
INLINE Pivot factor_row(Upper two_back, Upper one_back, real lower, real diagonal, real upper,
                        bool is_padding) {
  Pivot pivot;
  pivot.lower = reduced_lower(lower, two_back.next);
  real inverse = inverse_pivot(diagonal, pivot.lower, two_back.second, one_back.next);
  pivot.upper.second = is_padding ? splat(0) : inverse;
  pivot.upper.next = reduced_upper(upper, pivot.lower, one_back.second, pivot.upper.second);
  return pivot;
}

INLINE real forward(Pivot pivot, real rhs, real two_back, real one_back) {
  return ((rhs - two_back) - pivot.lower * one_back) * pivot.upper.second;
}

INLINE real backward(Upper upper, real y, real next, real second) {
  return (y - upper.second * second) - upper.next * next;
}

// One row of all three matrices, whose divisions are independent and so overlap.
typedef struct {
  Upper upper[MATRICES];
  Five y;
} Row;

typedef struct {
  Pivot of[MATRICES];
} Pivots;

// The row of an unknown whose value is already known.
INLINE Row known_row(Five value) {
  Row row;
  UNROLL
  for (int n = 0; n < MATRICES; n++) row.upper[n].next = row.upper[n].second = splat(0);
  row.y = value;
  return row;
}

INLINE Pivots factor_rows(const Band *band, int row, const Row *two_back, const Row *one_back,
                          Column before, Column here, Column after) {
  real diagonal = diagonal_entry(diagonal_weight(band, row), here);
  Pivots pivots;
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    pivots.of[n] = factor_row(two_back->upper[n], one_back->upper[n], entry_below(before, n),
                              diagonal, entry_above(after, n), false);
  }
  return pivots;
}

INLINE Row forward_rows(const Pivots *pivots, Five waves, const Row *two_back,
                        const Row *one_back) {
  Row row;
  UNROLL
  for (int n = 0; n < MATRICES; n++) row.upper[n] = pivots->of[n].upper;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    row.y.c[m] =
        forward(pivots->of[matrix_of_wave(m)], waves.c[m], two_back->y.c[m], one_back->y.c[m]);
  }
  return row;
}

INLINE Five backward_rows(const Row *row, const Five *next, const Five *second) {
  Five x;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    x.c[m] = backward(row->upper[matrix_of_wave(m)], row->y.c[m], next->c[m], second->c[m]);
  }
  return x;
}
