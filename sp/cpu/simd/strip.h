// A strip: some vectors of neighbouring lines that a thread advances together.
#pragma once

#include "sp/cpu/scratch.h"
#include "sp/kernels/line_rows.h"

enum { STRIP_VECTORS = WIDEST_STRIP / LANES, PREFETCH_ROWS = 3 };

typedef struct {
  int first, across, vectors;
  bool is_dense;
} Strip;

INLINE Strip strip_from(const LineJob *job, int first, int across, bool dense) {
  int width = strip_width(box_extent(&job->box, LANE_AXIS), box_extent(&job->box, LINE_AXIS));
  int lines = min_int(width, job->box.hi[LANE_AXIS] - first);
  return (Strip){first, across, divide_up(lines, LANES), dense};
}

#define FOR_EACH_STRIP(strip, job, across, dense)                                              \
  for (Strip strip = strip_from(job, (job)->box.lo[LANE_AXIS], across, dense); strip.vectors > 0; \
       strip = strip_from(job, strip.first + strip.vectors * LANES, across, dense))

INLINE Site strip_line(const LineJob *job, Strip strip, int vector) {
  return site_in(&job->box, strip.first + vector * LANES, strip.across, 0, strip.is_dense);
}

// The columns of the current row and the one before it, by the parity of the row.
typedef struct {
  Column of[2];
} Columns;

INLINE void start_columns(Columns *columns, const LineJob *job, Site line, int row, int direction) {
  for (int n = 0; n < 2; n++) {
    columns->of[(row - n * direction) & 1] = load_column(job, line, row - n * direction);
  }
}

INLINE void prefetch_field(const Field *field, Site site, int components) {
  UNROLL for (int m = 0; m < components; m++) __builtin_prefetch(address(field, site, m));
}

// Successive rows lie far apart, which the processor does not foresee.
INLINE void prefetch_row(const LineJob *job, Site line, int row) {
  if (row < job->box.lo[LINE_AXIS] || row >= job->box.hi[LINE_AXIS]) return;
  Site site = at_row(line, row);
  prefetch_field(&job->rhs, site, COMPONENTS);
  if (job->has_coefficients) {
    prefetch_field(&job->velocity, site, 1);
    prefetch_field(&job->medium, site, MEDIUM_COMPONENTS);
  } else {
    prefetch_field(&job->state, site, COMPONENTS);
  }
}
