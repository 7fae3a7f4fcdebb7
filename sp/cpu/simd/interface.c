// The CPU's kernels of the interface exchange. sp/kernels/interface_kernels.h has the algebra.
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/strip.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/interface_kernels.h"

INLINE void condense_vector(const CondenseJob *job, Site line, Fetchers *fetchers) {
  const LineJob *lines = &job->lines;
  const int direction = job->direction;
  int row = first_row(lines, direction);
  SpikedRow two_back = symbol_row(job, 0), one_back = symbol_row(job, 1);
  Column before = load_column(lines, line, row - direction), here = load_column(lines, line, row);
  for (int left = box_extent(&lines->box, LINE_AXIS); left > 0; left--, row += direction) {
    fetch_next(&fetchers->rhs, &lines->rhs, COMPONENTS, line.is_dense);
    fetch_coefficients(fetchers, lines, line.is_dense);
    Column after = load_column(lines, line, row + direction);
    SpikedRow eliminated = two_back;
    condense_row(job, row, load_waves(lines, line, row), &eliminated, &one_back, before, here,
                 after);
    two_back = one_back;
    one_back = eliminated;
    before = here;
    here = after;
  }
  store_relation(job, line, &two_back, &one_back);
}

INLINE void condense_strips(LineJob lines, bool dense, CondenseJob job, WorkQueues queues) {
  job.lines = lines;
  job.lines.has_coefficients = false;  // always so, and now the compiler knows it
  Strips strips = {0};
  for (Fetchers fetchers = {0}; next_strip(&strips, &fetchers, &job.lines, queues);) {
    for (long serial = strips.now.first; serial < strips.now.end; serial++) {
      condense_vector(&job, vector_numbered(&lines.box, serial, dense), &fetchers);
    }
  }
}

static void condense_on_thread(const CondenseJob *job, WorkQueues queues) {
  if (packing_of_lines(&job->lines) != NO_PACKING) {
    FOR_PACKED_LINES(condense_strips, &job->lines, *job, queues);
  } else {
    condense_strips(job->lines, false, *job, queues);
  }
}

void IN_ISA(condense)(const CondenseJob *job) {
  SHARE_LINES(&job->lines.box, condense_on_thread, job);
}

INLINE void solve_dense_interface(const InterfaceJob *job, Site line) {
  line.is_dense = true;  // messages always are
  solve_interface(job, line);
}

DEFINE_WALK(walk_interfaces, InterfaceJob, solve_dense_interface)

void IN_ISA(solve_interface)(const InterfaceJob *job) { walk_interfaces(job); }
