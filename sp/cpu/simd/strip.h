// A strip: some vectors of neighbouring lines that a thread advances together.
#pragma once

#include "sp/cpu/scratch.h"
#include "sp/cpu/simd/prefetch.h"
#include "sp/kernels/line_rows.h"

enum { STRIP_VECTORS = WIDEST_STRIP / LANES, PREFETCH_ROWS = 2 };

typedef struct {
  int first, across, vectors;
  int widest;  // lines in the plane's widest strip
  bool is_dense;
} Strip;

// What is left of the plane is shared evenly: a last, narrow strip would wait on its divisions.
INLINE Strip strip_from(const LineJob *job, int first, int across, bool dense) {
  int width = strip_width(box_extent(&job->box, LANE_AXIS), box_extent(&job->box, LINE_AXIS));
  int left = job->box.hi[LANE_AXIS] - first;
  int vectors = left > 0 ? divide_up(left, LANES * divide_up(left, width)) : 0;
  return (Strip){first, across, vectors, width, dense};
}

// NOLINTBEGIN(bugprone-macro-parentheses): `strip` is a name that the loop declares
#define FOR_EACH_STRIP(strip, job, across, dense)                                                 \
  for (Strip strip = strip_from(job, (job)->box.lo[LANE_AXIS], across, dense); strip.vectors > 0; \
       strip = strip_from(job, strip.first + strip.vectors * LANES, across, dense))
// NOLINTEND(bugprone-macro-parentheses)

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

INLINE void prefetch_field(const Field *field, Site site, int components, bool is_early) {
  const Layout *layout = &field->layout;
  bool is_structs = !site.is_dense && layout_is_interleaved(layout);
  // Where the lanes lie far apart, each takes its turn and gets enough for LANES rows.
  if (!site.is_dense && layout->stride[LANE_AXIS] > COMPONENTS) {
    site.at[LANE_AXIS] += site.at[LINE_AXIS] % LANES;
  }
  UNROLL
  for (int m = 0; m < components; m++) {
    const double *part = address(field, site, is_structs ? m * LANES : m);
    if (is_early) {
      prefetch_early(part);
    } else {
      __builtin_prefetch(part);
    }
  }
}

INLINE void prefetch_coefficients(const LineJob *job, Site site, bool is_early) {
  if (job->has_coefficients) {
    prefetch_field(&job->velocity, site, 1, is_early);
    prefetch_field(&job->medium, site, MEDIUM_COMPONENTS, is_early);
  } else {
    prefetch_field(&job->state, site, COMPONENTS, is_early);
  }
}

// Successive rows lie far apart, which the processor does not foresee.
INLINE void prefetch_row(const LineJob *job, Site line, int row) {
  if (row < job->box.lo[LINE_AXIS] || row >= job->box.hi[LINE_AXIS]) return;
  prefetch_field(&job->rhs, at_row(line, row), COMPONENTS, false);
  prefetch_coefficients(job, at_row(line, row), false);
}

// The lines that the thread comes to one strip later, which may be in the next plane.
INLINE Site strip_line_ahead(const LineJob *job, Strip strip, int vector) {
  Site line = site_moved(strip_line(job, strip, vector), LANE_AXIS, strip.widest);
  if (line.at[LANE_AXIS] < job->box.hi[LANE_AXIS]) return line;
  line.at[LANE_AXIS] -= (int)round_up((size_t)box_extent(&job->box, LANE_AXIS), LANES);
  return site_moved(line, ACROSS_AXIS, 1);
}
