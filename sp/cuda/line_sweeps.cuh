// The sweeps of one thread over one line. A warp advances 32 neighbouring lines together.
#pragma once

#include "sp/cuda/plan.h"
#include "sp/cuda/real.cuh"
#include "sp/kernels/line_rows.h"

INLINE Site line_numbered(const Box &box, size_t serial) {
  size_t lanes = box_extent(&box, LANE_AXIS);
  return {
      {box.lo[LANE_AXIS] + (int)(serial % lanes), box.lo[ACROSS_AXIS] + (int)(serial / lanes), 0}};
}

// One line's view of the scratch, [row][factor][line].
struct Factors {
  number *own;
  size_t lines;

  __device__ __forceinline__ number &at(int row, int matrix, int part) const {
    return own[((size_t)row * FACTOR_NUMBERS + 2 * matrix + part) * lines];
  }
};

// The scratch holds the factors of so many lines at a time.
static inline size_t held_lines(const LineJob *job) {
  return job->scratch_size / ((size_t)FACTOR_NUMBERS * box_extent(&job->box, LINE_AXIS));
}

// With one thread a line there are too few warps to hide the memory's latency, so every sweep loads
// a row one iteration before it needs it. Any arithmetic on a value would wait for the load, so the
// values are held as loaded. The last iteration loads its own row again, since a branch around the
// loads would make the loop spill registers.
struct RawRow {
  Five rhs, source_after;
};

INLINE RawRow load_raw_row(const LineJob *job, Site line, int row, int direction) {
  int after = is_on_line(job, row + direction) ? row + direction : row;
  return {load_five(&job->rhs, at_row(line, row)), load_column_source(job, line, after)};
}

// Calls visit(row, waves, before, here, after) along the job's piece of a line, from its first row.
template <typename Visit>
INLINE void each_row(const LineJob *job, Site line, int direction, Visit visit) {
  int row = first_row(job, direction);
  Column before = load_column(job, line, row - direction), here = load_column(job, line, row);
  RawRow raw = load_raw_row(job, line, row, direction);
  for (int left = box_extent(&job->box, LINE_AXIS); left > 0; left--, row += direction) {
    Five waves = split_waves(raw.rhs, job->axis);
    Column after = column_from(job, raw.source_after);
    if (!is_on_line(job, row + direction)) after = boundary_column();
    raw = load_raw_row(job, line, left > 1 ? row + direction : row, direction);
    visit(row, waves, before, here, after);
    before = here;
    here = after;
  }
}

// Continues the elimination from the two rows given, and replaces them by its own last two. It
// stores the eliminated waves in the right-hand side.
INLINE void eliminate_line(const LineJob *job, Site line, int direction, Factors factors,
                           Row &two_back, Row &one_back) {
  const int lo = job->box.lo[LINE_AXIS];
  each_row(job, line, direction,
           [&](int row, Five waves, Column before, Column here, Column after) INLINED {
             Pivots pivots =
                 factor_rows(&job->band, row, &two_back, &one_back, before, here, after);
             Row eliminated = forward_rows(&pivots, waves, &two_back, &one_back);
             store_five(&job->rhs, at_row(line, row), eliminated.y);
             UNROLL
             for (int n = 0; n < MATRICES; n++) {
               factors.at(row - lo, n, 0) = eliminated.upper[n].next;
               factors.at(row - lo, n, 1) = eliminated.upper[n].second;
             }
             two_back = one_back;
             one_back = eliminated;
           });
}

INLINE Row load_eliminated(const LineJob *job, Site line, Factors factors, int row) {
  int stored = row - job->box.lo[LINE_AXIS];
  Row eliminated;
  eliminated.y = load_five(&job->rhs, at_row(line, row));
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    eliminated.upper[n] = {factors.at(stored, n, 0), factors.at(stored, n, 1)};
  }
  return eliminated;
}

// The state that a row's solution is added to, if the job does that.
INLINE Five load_old_state(const LineJob *job, Site line, int row) {
  return job->updates_state ? load_five(&job->state, at_row(line, row)) : five_zeros();
}

INLINE void store_solution(const LineJob *job, Site line, int row, Five waves, Five old_state) {
  Site site = at_row(line, row);
  Five w = merge_waves(waves, job->axis);
  if (job->updates_state) {
    store_five(&job->state, site, updated_state(old_state, w));
  } else {
    store_five(&job->rhs, site, w);
  }
}

// Runs against the `direction` of the elimination, and returns the end at which it stops.
INLINE End substitute_line(const LineJob *job, Site line, int direction, Factors factors,
                           End beyond) {
  const int first = first_row(job, direction), last = first_row(job, -direction);
  Five next = beyond.outer, second = beyond.inner;
  Row eliminated = load_eliminated(job, line, factors, last);
  Five state = load_old_state(job, line, last);
  for (int row = last; (row - first) * direction >= 0; row -= direction) {
    int earlier = row == first ? first : row - direction;
    Row earlier_row = load_eliminated(job, line, factors, earlier);
    Five earlier_state = load_old_state(job, line, earlier);
    Five x = backward_rows(&eliminated, &next, &second);
    store_solution(job, line, row, x, state);
    second = next;
    next = x;
    eliminated = earlier_row;
    state = earlier_state;
  }
  return {second, next};
}
