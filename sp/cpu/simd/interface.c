// Walks the kernels for lines that are cut between ranks.
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/strip.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/interface_kernels.h"

INLINE void condense_strip(const CondenseJob *job, Strip strip) {
  const LineJob *lines = &job->lines;
  const int direction = job->direction;
  int row = condense_start(job);
  Columns columns[STRIP_VECTORS];
  SpikedRow last[STRIP_VECTORS][2];  // by the parity of the row
  for (int v = 0; v < strip.vectors; v++) {
    start_columns(&columns[v], lines, strip_line(lines, strip, v), row, direction);
    last[v][row & 1] = symbol_row(job, 0);
    last[v][~row & 1] = symbol_row(job, 1);
  }
  for (int left = box_extent(&lines->box, LINE_AXIS); left > 0; left--, row += direction) {
    for (int v = 0; v < strip.vectors; v++) {
      Site line = strip_line(lines, strip, v);
      prefetch_row(lines, line, row + direction * PREFETCH_ROWS);
      Site ahead = at_row(strip_line_ahead(lines, strip, v), row);
      prefetch_field(&lines->rhs, ahead, COMPONENTS, true);
      prefetch_coefficients(lines, ahead, true);
      Column after = load_column(lines, line, row + direction), *oldest = &columns[v].of[~row & 1];
      condense_row(job, line, row, &last[v][row & 1], &last[v][~row & 1], *oldest,
                   columns[v].of[row & 1], after);
      *oldest = after;
    }
  }
  for (int v = 0; v < strip.vectors; v++) {
    store_relation(job, strip_line(lines, strip, v), &last[v][row & 1], &last[v][~row & 1]);
  }
}

INLINE void condense_plane(CondenseJob job, int across, bool dense) {
  job.lines.has_coefficients = false;  // always so, and now the compiler knows it
  FOR_EACH_STRIP(strip, &job.lines, across, dense) condense_strip(&job, strip);
}

void IN_ISA(condense)(const CondenseJob *job) {
  const Box box = job->lines.box;
#pragma omp parallel for schedule(static)
  for (int across = box.lo[ACROSS_AXIS]; across < box.hi[ACROSS_AXIS]; across++) {
    if (is_dense(&job->lines.rhs)) {
      condense_plane(*job, across, true);
    } else {
      condense_plane(*job, across, false);
    }
  }
}

INLINE void solve_dense_interface(const InterfaceJob *job, Site line) {
  line.is_dense = true;  // messages always are
  solve_interface(job, line);
}

DEFINE_WALK(walk_interfaces, InterfaceJob, solve_dense_interface)

void IN_ISA(solve_interface)(const InterfaceJob *job) { walk_interfaces(job); }
