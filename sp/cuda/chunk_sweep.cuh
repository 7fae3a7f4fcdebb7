// The forward elimination of one matrix over one chunk of a line. It stores no rows. The previous
// chunk's last two unknowns are carried along as symbols, so the sweep finds the relations of both
// ends of the chunk. sp/kernels/interface_kernels.h says what a relation is.
#pragma once

#include "sp/cuda/real.cuh"
#include "sp/formulas/blocks.h"

template <int WAVES>
struct Relation {
  Pair value[WAVES];
  Block far, near;
};

// Eliminates one more row of a right-hand side. `last` holds the results of the last two rows.
INLINE real advance(Pivot pivot, Pair &last, real rhs) {
  last = {last.second, forward(pivot, rhs, last.first, last.second)};
  return last.second;
}

INLINE Pair plus_scaled(Pair sum, Pair weight, real x) {
  return {sum.first + weight.first * x, sum.second + weight.second * x};
}

template <int WAVES>
struct ChunkSweep {
  Upper two_back = {}, one_back = {};
  Pair symbols[2] = {{1, 0}, {0, 1}}, y[WAVES] = {};
  // The relation of the chunk's first two unknowns. Its `far` block always refers to the next two
  // rows that extend_head() has not yet substituted.
  Relation<WAVES> head = {{}, {{{1, 0}, {0, 1}}}, {}};

  __device__ __forceinline__ Pivot eliminate(real below, real diagonal, real above, bool is_padding,
                                             const real (&rhs)[WAVES]) {
    const Pivot pivot = factor_row(two_back, one_back, below, diagonal, above, is_padding);
    two_back = one_back;
    one_back = pivot.upper;
    UNROLL
    for (int c = 0; c < 2; c++) advance(pivot, symbols[c], 0);
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) advance(pivot, y[wave], rhs[wave]);
    return pivot;
  }

  // Substitutes the row that was eliminated last into the head's relation.
  __device__ __forceinline__ void extend_head() {
    const Pair weight = head.far.column[1];
    UNROLL
    for (int c = 0; c < 2; c++) {
      head.near.column[c] = plus_scaled(head.near.column[c], weight, symbols[c].second);
    }
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) {
      head.value[wave] = plus_scaled(head.value[wave], weight, y[wave].second);
    }
    head.far = {{{-weight.first * one_back.second, -weight.second * one_back.second},
                 plus_scaled(head.far.column[0], weight, -one_back.next)}};
  }

  __device__ __forceinline__ Pair end(Pair rows) const {
    return end_of(two_back, rows.first, rows.second);
  }

  __device__ __forceinline__ Relation<WAVES> tail() const {
    Relation<WAVES> tail = {
        {}, block_of(end(symbols[0]), end(symbols[1])), coupling_across(two_back, one_back)};
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) tail.value[wave] = end(y[wave]);
    return tail;
  }
};
