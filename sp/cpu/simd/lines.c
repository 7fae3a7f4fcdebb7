// The line solver: a vector of lines at a time.
#include "sp/cpu/simd/sweeps.h"
#include "sp/kernels/needs.h"

INLINE void solve_vector(const LineJob *job, Site line, LineRow *rows, Fetchers *fetchers) {
  LineRow *first = rows + 2, *last = first + box_extent(&job->box, LINE_AXIS) - 1;
  first[-2].row = known_row(load_beyond(job, line, -2));
  first[-1].row = known_row(load_beyond(job, line, -1));
  const LineJob rebased = job_for_line(*job, line);
  const Site origin = {{0}, line.count, line.is_dense};
  eliminate(&rebased, origin, first, fetchers, false);
  const End beyond = {load_beyond(job, line, 2), load_beyond(job, line, 1)};
  substitute(&rebased, origin, last, beyond, fetchers);
}

// The job is a private copy, which no store can alias.
INLINE void solve_strips(const LineJob job, bool dense, WorkQueues queues, LineRow *rows) {
  Strips strips = {0};
  for (Fetchers fetchers = {0}; next_strip(&strips, &fetchers, &job, queues);) {
    for (long serial = strips.now.first; serial < strips.now.end; serial++) {
      solve_vector(&job, vector_numbered(&job.box, serial, dense), rows, &fetchers);
    }
  }
}

INLINE LineJob with_coefficients(LineJob job) {
  job.has_coefficients = true;
  job.updates_state = false;
  job.rhs.layout.bundle = job.velocity.layout.bundle = job.medium.layout.bundle = 0;
  return job;
}

// Each common kind of job gets its own inlined copy of the solver, in which the job's flags are
// constants. That leaves no tests of them in the inner loops.
static void solve_queues(const LineJob *job, WorkQueues queues, LineRow *rows) {
  if (packing_of_lines(job) != NO_PACKING && job->updates_state == (job->axis == Z)) {
    FOR_PACKED_LINES(solve_strips, job, queues, rows);
  } else if (!job->has_coefficients) {
    solve_strips(*job, false, queues, rows);
  } else if (lines_are_dense(job)) {
    solve_strips(with_coefficients(*job), true, queues, rows);
  } else {
    solve_strips(with_coefficients(*job), false, queues, rows);
  }
}

void IN_ISA(solve_share)(const LineJob *job, Share share, void *scratch) {
  WorkQueue queue = {share};
  solve_queues(job, (WorkQueues){&queue, &queue}, scratch);
}

static void solve_on_thread(const LineJob *job, WorkQueues queues) {
  solve_queues(job, queues, own_scratch(job->scratch, job->scratch_size));
}

void IN_ISA(solve_lines)(const LineJob *job) { SHARE_LINES(&job->box, solve_on_thread, job); }
