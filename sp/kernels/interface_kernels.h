// Lines cut between ranks. At a cut, the tail of one piece meets the head of the next.
//
// Eliminating towards an end, with the two unknowns before the start carried as symbols, gives
//     end = value + far (the end that adjoins the start) + near (the end across this cut)
// and needs no storage. A head is a tail of the mirrored line. These relations form a small block
// tridiagonal system for each line, and once its ends are known a piece is an ordinary solve.
#pragma once

#include "sp/formulas/blocks.h"
#include "sp/kernels/line_rows.h"

enum { FAR_BLOCK, NEAR_BLOCK };

INLINE Pair load_pair(const Field *field, Site site, int n) {
  return pair_of(load(field, site, 2 * n), load(field, site, 2 * n + 1));
}

INLINE void store_pair(const Field *field, Site site, int n, Pair pair) {
  store(field, site, 2 * n, pair.first);
  store(field, site, 2 * n + 1, pair.second);
}

INLINE int first_pair_of(int matrix, int block) { return COMPONENTS + 4 * matrix + 2 * block; }

INLINE Block load_block(const Field *relation, Site site, int matrix, int block) {
  int n = first_pair_of(matrix, block);
  return block_of(load_pair(relation, site, n), load_pair(relation, site, n + 1));
}

INLINE void store_block(const Field *relation, Site site, int matrix, int block, Block value) {
  UNROLL
  for (int c = 0; c < 2; c++) {
    store_pair(relation, site, first_pair_of(matrix, block) + c, value.column[c]);
  }
}

// An eliminated row, and what each of the two symbols adds to its right-hand side.
typedef struct {
  Row row;
  real spike[MATRICES][2];
} SpikedRow;

// A piece that starts at the boundary has no symbols to carry.
INLINE bool condense_has_symbols(const CondenseJob *job) {
  return starts_at_cut(&job->lines, job->direction);
}

INLINE SpikedRow symbol_row(const CondenseJob *job, int symbol) {
  SpikedRow start;
  start.row = known_row(five_zeros());
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    UNROLL
    for (int c = 0; c < 2; c++) {
      start.spike[n][c] = splat(c == symbol && condense_has_symbols(job) ? 1 : 0);
    }
  }
  return start;
}

// Replaces `two_back` by the next row.
INLINE void condense_row(const CondenseJob *job, int row, Five waves, SpikedRow *two_back,
                         const SpikedRow *one_back, Column before, Column here, Column after) {
  const Band *band = &job->lines.band;
  Pivots pivots = factor_rows(band, row, &two_back->row, &one_back->row, before, here, after);
  two_back->row = forward_rows(&pivots, waves, &two_back->row, &one_back->row);
  if (!condense_has_symbols(job)) return;
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    UNROLL
    for (int c = 0; c < 2; c++) {
      two_back->spike[n][c] =
          forward(pivots.of[n], splat(0), two_back->spike[n][c], one_back->spike[n][c]);
    }
  }
}

INLINE void store_relation(const CondenseJob *job, Site line, const SpikedRow *inner,
                           const SpikedRow *outer) {
  Site site = at_row(line, 0);
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    store_pair(&job->relation, site, m,
               end_of(inner->row.upper[matrix_of_wave(m)], inner->row.y.c[m], outer->row.y.c[m]));
  }
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    Upper in = inner->row.upper[n], out = outer->row.upper[n];
    store_block(&job->relation, site, n, FAR_BLOCK,
                block_of(end_of(in, inner->spike[n][0], outer->spike[n][0]),
                         end_of(in, inner->spike[n][1], outer->spike[n][1])));
    store_block(&job->relation, site, n, NEAR_BLOCK, coupling_across(in, out));
  }
}

// Rewrites the relations at one cut as  head = value + far (the next head),  and
// tail = value + near (this head), given that the previous cut is already in this form.
INLINE void eliminate_cut(const InterfaceJob *job, Site cut, int matrix) {
  const Field *tails = &job->tail_relation, *heads = &job->head_relation;
  bool is_first = cut.at[LINE_AXIS] == 0;
  Site previous = site_moved(cut, LINE_AXIS, is_first ? 0 : -1);
  Block far = load_block(tails, cut, matrix, FAR_BLOCK);  // zero at the first cut
  Block through = block_times(far, load_block(tails, previous, matrix, NEAR_BLOCK));
  Block near = block_plus(load_block(tails, cut, matrix, NEAR_BLOCK), through,
                          load_block(heads, previous, matrix, FAR_BLOCK));
  Block back = load_block(heads, cut, matrix, NEAR_BLOCK);
  Block feedback = block_feedback(block_times(back, near));
  for (int m = 0; m < COMPONENTS; m++) {
    if (matrix_of_wave(m) != matrix) continue;
    Pair tail = pair_plus(load_pair(tails, cut, m), far, load_pair(tails, previous, m));
    tail = pair_plus(tail, through, load_pair(heads, previous, m));
    store_pair(tails, cut, m, tail);
    store_pair(heads, cut, m,
               pair_times(feedback, pair_plus(load_pair(heads, cut, m), back, tail)));
  }
  store_block(tails, cut, matrix, NEAR_BLOCK, near);
  store_block(heads, cut, matrix, FAR_BLOCK,
              block_times(feedback, load_block(heads, cut, matrix, FAR_BLOCK)));
}

INLINE void solve_interface(const InterfaceJob *job, Site line) {
  for (int cut = 0; cut < job->cuts; cut++) {
    for (int n = 0; n < MATRICES; n++) eliminate_cut(job, at_row(line, cut), n);
  }
  for (int m = 0; m < COMPONENTS; m++) {
    int matrix = matrix_of_wave(m);
    Pair head = pair_of(splat(0), splat(0));
    for (int cut = job->cuts - 1; cut >= 0; cut--) {
      Site site = at_row(line, cut);
      head = pair_plus(load_pair(&job->head_relation, site, m),
                       load_block(&job->head_relation, site, matrix, FAR_BLOCK), head);
      store_pair(&job->head, site, m, head);
      store_pair(&job->tail, site, m,
                 pair_plus(load_pair(&job->tail_relation, site, m),
                           load_block(&job->tail_relation, site, matrix, NEAR_BLOCK), head));
    }
  }
}
