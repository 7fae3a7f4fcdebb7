// What crosses a cut in a pipeline. Two eliminated rows travel with the elimination, and two solved
// unknowns come back. In each pair, the OUTER one lies at the cut and comes second.
#pragma once

#include "sp/formulas/blocks.h"
#include "sp/kernels/line_rows.h"

enum { INNER, OUTER };

INLINE Five load_passed_five(const Field *from, Site line, int first) {
  Five five;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) five.c[m] = load(from, at_row(line, 0), first + m);
  return five;
}

INLINE void store_passed_five(const PipelineJob *job, Site line, int first, Five five) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) store(&job->sent, at_row(line, 0), first + m, five.c[m]);
}

// `which` is INNER or OUTER.
INLINE Row load_passed_row(const Field *from, Site line, int which) {
  const int first = which * ROW_COMPONENTS;
  Row row;
  row.y = load_passed_five(from, line, first);
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    row.upper[n].next = load(from, at_row(line, 0), first + COMPONENTS + 2 * n);
    row.upper[n].second = load(from, at_row(line, 0), first + COMPONENTS + 2 * n + 1);
  }
  return row;
}

INLINE void store_passed_row(const PipelineJob *job, Site line, int which, const Row *row) {
  const int first = which * ROW_COMPONENTS;
  store_passed_five(job, line, first, row->y);
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    store(&job->sent, at_row(line, 0), first + COMPONENTS + 2 * n, row->upper[n].next);
    store(&job->sent, at_row(line, 0), first + COMPONENTS + 2 * n + 1, row->upper[n].second);
  }
}

// One of the two rows that the elimination goes on from.
INLINE Row row_before_piece(const PipelineJob *job, Site line, int which) {
  return starts_at_cut(&job->lines, job->direction)
             ? load_passed_row(&job->rows_before, line, which)
             : known_row(five_zeros());
}

INLINE void pass_rows_on(const PipelineJob *job, Site line, const Row *inner, const Row *outer) {
  store_passed_row(job, line, INNER, inner);
  store_passed_row(job, line, OUTER, outer);
}

// Where the two eliminations meet, their last rows leave four equations in four unknowns.
INLINE End meet(const Row *inner, const Row *outer, const Row *other_inner,
                const Row *other_outer) {
  End other;
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    const Block back = coupling_across(other_inner->upper[n], other_outer->upper[n]);
    const Block feedback =
        block_feedback(block_times(back, coupling_across(inner->upper[n], outer->upper[n])));
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      if (matrix_of_wave(m) != n) continue;
      const Pair own = end_of(inner->upper[n], inner->y.c[m], outer->y.c[m]);
      const Pair alone = end_of(other_inner->upper[n], other_inner->y.c[m], other_outer->y.c[m]);
      const Pair solved = pair_times(feedback, pair_plus(alone, back, own));
      other.inner.c[m] = solved.first;
      other.outer.c[m] = solved.second;
    }
  }
  return other;
}

// The end that the substitution starts from, given the piece's own last two eliminated rows.
INLINE End end_after_piece(const PipelineJob *job, Site line, const Row *inner, const Row *outer) {
  if (!job->is_in_middle) {
    End end = {load_passed_five(&job->received, line, 0),
               load_passed_five(&job->received, line, COMPONENTS)};
    return end;
  }
  const Row other_inner = load_passed_row(&job->received, line, INNER),
            other_outer = load_passed_row(&job->received, line, OUTER);
  return meet(inner, outer, &other_inner, &other_outer);
}

INLINE void pass_end_back(const PipelineJob *job, Site line, End end) {
  if (!starts_at_cut(&job->lines, job->direction)) return;
  store_passed_five(job, line, 0, end.inner);
  store_passed_five(job, line, COMPONENTS, end.outer);
}
