// The line solver. A thread takes a strip of neighbouring lines and advances all of it a row at a
// time, so memory is read in runs and the vectors' chains of divisions overlap. Each of the two
// sweeps fetches half of the next strip, which keeps memory busy throughout.
#include "sp/cpu/scratch.h"
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/strip.h"

_Static_assert(sizeof(Row) == ROW_DOUBLES * sizeof(real), "scratch.h sizes the rows");

// `rows` starts two rows before the piece and ends two after it.
INLINE void eliminate_strip(const LineJob *job, Strip strip, Row *rows) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  const ptrdiff_t width = strip.vectors;
  Columns columns[STRIP_VECTORS];
  for (int v = 0; v < strip.vectors; v++) {
    Site line = strip_line(job, strip, v);
    start_columns(&columns[v], job, line, lo, 1);
    rows[v] = known_row(load_beyond(job, line, -2));
    rows[width + v] = known_row(load_beyond(job, line, -1));
  }
  Row *out = rows + 2 * width;
  for (int row = lo; row < hi; row++) {
    for (int v = 0; v < strip.vectors; v++, out++) {
      Site line = strip_line(job, strip, v);
      prefetch_row(job, line, row + PREFETCH_ROWS);
      prefetch_field(&job->rhs, at_row(strip_line_ahead(job, strip, v), row), COMPONENTS, true);
      Column after = load_column(job, line, row + 1), *oldest = &columns[v].of[~row & 1];
      const Row *two_back = out - 2 * width, *one_back = out - width;
      Pivots pivots =
          factor_rows(&job->band, row, two_back, one_back, *oldest, columns[v].of[row & 1], after);
      *oldest = after;
      *out = forward_rows(&job->band, &pivots, load_waves(job, line, row), two_back, one_back);
    }
  }
}

// The fused y solve leaves memory idle, so it fetches the plane of the state that the next
// right-hand side is first to read. A larger plane would be evicted before its use.
INLINE bool precedes_right_side(const LineJob *job) {
  return job->axis == Y && !job->has_coefficients &&
         plane_fits_cache(box_extent(&job->box, LANE_AXIS), job->band.rows);
}

INLINE void substitute_strip(const LineJob *job, Strip strip, Row *rows) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  const ptrdiff_t width = strip.vectors;
  const bool fetches_stencil = precedes_right_side(job);
  Row *current = rows + (hi - lo + 2) * width;
  for (int v = 0; v < strip.vectors; v++) {
    current[v].y = load_beyond(job, strip_line(job, strip, v), 1);
    current[width + v].y = load_beyond(job, strip_line(job, strip, v), 2);
  }
  for (int row = hi - 1; row >= lo; row--) {
    current -= width;
    for (int v = 0; v < strip.vectors; v++) {
      Site line = strip_line(job, strip, v);
      Five x = backward_rows(&current[v], &current[width + v].y, &current[2 * width + v].y);
      current[v].y = x;
      prefetch_coefficients(job, at_row(strip_line_ahead(job, strip, v), row), true);
      if (fetches_stencil) {
        prefetch_coefficients(job, site_moved(at_row(line, row), ACROSS_AXIS, HALO + 1), true);
      }
      store_solution(job, line, row, x);
    }
  }
}

INLINE void solve_strips(const LineJob *job, int across, bool dense, Row *rows) {
  FOR_EACH_STRIP(strip, job, across, dense) {
    eliminate_strip(job, strip, rows);
    substitute_strip(job, strip, rows);
  }
}

// A private copy with constants in place of the choices, which leaves none in the inner loops.
INLINE void solve_dense(LineJob job, int axis, bool has_coefficients, int across, Row *rows) {
  job.axis = axis;
  job.has_coefficients = has_coefficients;
  solve_strips(&job, across, true, rows);
}

void IN_ISA(solve_plane)(const LineJob *job, int across, void *scratch) {
  if (!is_dense(&job->rhs)) {
    solve_strips(job, across, false, scratch);
  } else if (job->has_coefficients) {
    solve_dense(*job, job->axis, true, across, scratch);
  } else if (job->axis == Y) {
    solve_dense(*job, Y, false, across, scratch);
  } else {
    solve_dense(*job, Z, false, across, scratch);
  }
}

void IN_ISA(solve_lines)(const LineJob *job) {
#pragma omp parallel for schedule(static)
  for (int across = job->box.lo[ACROSS_AXIS]; across < job->box.hi[ACROSS_AXIS]; across++) {
    IN_ISA(solve_plane)(job, across, own_scratch(job->scratch, job->scratch_size));
  }
}
