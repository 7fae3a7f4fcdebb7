// The eliminated rows of one vector of lines. The three matrices' divisions overlap, so one vector
// is enough to keep the processor busy.
#pragma once

#include "sp/cpu/real.h"
#include "sp/cpu/scratch.h"
#include "sp/formulas/elimination.h"

// One eliminated row, and the two values at its points that the update of the state needs.
typedef struct {
  Row row;
  real inverse_density, sound;
} LineRow;

_Static_assert(sizeof(LineRow) == LINE_ROW_NUMBERS * sizeof(real), "scratch.h sizes the rows");

// Makes the compiler read from memory again. It would otherwise carry what one iteration of a loop
// has read or written to the next in registers, and spill it, which costs more than a second read.
INLINE void forget_loaded_values(void) { __asm__ volatile("" ::: "memory"); }

// Copies a value at a time. The compiler would copy a whole Five through the stack.
INLINE void keep(Five *to, Five value) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) to->c[m] = value.c[m];
}

// What the elimination carries from row to row, for each matrix. The next pivot waits for these, so
// they stay in registers.
typedef struct {
  Pivot last[MATRICES];
  real coming_lower[MATRICES];  // of the row after the last
} Front;

// The front after two rows that are known. `before` is the column of the second.
INLINE Front front_after(const Row *two_back, const Row *one_back, Column before) {
  Front front;
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    front.last[n] = (Pivot){splat(0), one_back->upper[n]};
    front.coming_lower[n] = reduced_lower(entry_below(before, n), two_back->upper[n].next);
  }
  return front;
}

// These two are factor_rows() and forward_rows(), cut where they need the column of the next row.
// So an elimination can pause between any two columns.
INLINE void start_row(Front *front, Row *own, const Row *one_back, const Row *two_back,
                      number weight, Column column, const Five *waves) {
  const real diagonal = diagonal_entry(weight, column);
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    Pivot *pivot = &front->last[n];
    pivot->lower = front->coming_lower[n];
    own->upper[n].second = pivot->upper.second =
        inverse_pivot(diagonal, pivot->lower, two_back->upper[n].second, pivot->upper.next);
    front->coming_lower[n] = reduced_lower(entry_below(column, n), pivot->upper.next);
  }
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    own->y.c[m] =
        forward(front->last[matrix_of_wave(m)], waves->c[m], two_back->y.c[m], one_back->y.c[m]);
  }
}

INLINE void end_row(Front *front, Row *own, const Row *one_back, Column after) {
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    Pivot *pivot = &front->last[n];
    own->upper[n].next = pivot->upper.next = reduced_upper(
        entry_above(after, n), pivot->lower, one_back->upper[n].second, pivot->upper.second);
  }
}
