// How the line solvers of both back ends read one row of a LineJob.
#pragma once

#include "sp/formulas/elimination.h"
#include "sp/kernels/jobs.h"

enum { LANE_AXIS, ACROSS_AXIS, LINE_AXIS };

// The last two unknowns of a piece of a line. The outer one lies at the cut.
typedef struct {
  Five inner, outer;
} End;

INLINE Site at_row(Site line, int row) {
  line.at[LINE_AXIS] = row;
  return line;
}

INLINE bool is_on_line(const LineJob *job, int row) { return row >= 0 && row < job->band.rows; }

// The row of the job's piece at which a sweep starts, if it goes in `direction`, +1 or -1.
INLINE int first_row(const LineJob *job, int direction) {
  return direction > 0 ? job->box.lo[LINE_AXIS] : job->box.hi[LINE_AXIS] - 1;
}

INLINE bool starts_at_cut(const LineJob *job, int direction) {
  return is_on_line(job, first_row(job, direction) - direction);
}

// What a row's column is made from: its stored coefficients, or else its state. One row beyond a
// cut, that is the state's halo.
INLINE Five load_column_source(const LineJob *job, Site line, int row) {
  Site site = at_row(line, row);
  if (!job->has_coefficients) return load_five(&job->state, site);
  Five source = five_zeros();
  source.c[0] = load(&job->medium, site, 0);
  source.c[1] = load(&job->velocity, site, 0);
  source.c[2] = load(&job->medium, site, 1);
  return source;
}

INLINE Column column_from(const LineJob *job, Five source) {
  if (job->has_coefficients) return column_of(&job->band, source.c[0], source.c[1], source.c[2]);
  Flow flow = flow_of(normal_last(source, job->axis));
  return column_of_flow(&job->band, &flow, Z);
}

INLINE Column load_column(const LineJob *job, Site line, int row) {
  if (!is_on_line(job, row)) return boundary_column();
  return column_from(job, load_column_source(job, line, row));
}

INLINE Five load_waves(const LineJob *job, Site line, int row) {
  return split_waves(load_five(&job->rhs, at_row(line, row)), job->axis);
}

// The unknown 1 or 2 rows before (negative `distance`) or after the job's piece of the line.
INLINE Five load_beyond(const LineJob *job, Site line, int distance) {
  bool is_before = distance < 0;
  Five value = five_zeros();
  if (!is_on_line(job, is_before ? job->box.lo[LINE_AXIS] - 1 : job->box.hi[LINE_AXIS])) {
    return value;
  }
  int nearest = distance == 1 || distance == -1 ? 1 : 0;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    value.c[m] = load(is_before ? &job->before : &job->after, at_row(line, 0), 2 * m + nearest);
  }
  return value;
}
