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

// Each matrix's Upper.next from the previous row. The next pivot depends on it, so it is kept in a
// register.
typedef struct {
  real of[MATRICES];
} Nexts;

// factor_rows() and forward_rows(), a matrix at a time, so that few values are alive at once.
INLINE void eliminate_row(LineRow *own, Nexts *nexts, number weight, const Column *before,
                          const Column *here, const Column *after, const Five *waves) {
  const Row *one_back = &own[-1].row, *two_back = &own[-2].row;
  const real diagonal = diagonal_entry(weight, *here);
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    const Pivot pivot =
        factor_row(two_back->upper[n], (Upper){nexts->of[n], one_back->upper[n].second},
                   entry_below(*before, n), diagonal, entry_above(*after, n), false);
    nexts->of[n] = pivot.upper.next;
    own->row.upper[n] = pivot.upper;
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      if (matrix_of_wave(m) != n) continue;
      own->row.y.c[m] = forward(pivot, waves->c[m], two_back->y.c[m], one_back->y.c[m]);
    }
  }
}
