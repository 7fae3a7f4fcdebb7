// The line solver: a vector of lines at a time. Each of its two sweeps fetches a part of the next
// strip, which keeps the memory busy throughout.
#include "sp/cpu/simd/rows.h"
#include "sp/cpu/simd/strip.h"
#include "sp/kernels/needs.h"

// Makes a line's first point the origin, so that an address is a pointer and a multiple of a
// stride.
INLINE void start_at(Field *field, Site line) {
  field->data = address(field, at_row(line, 0), 0);
  field->layout.origin = 0;
}

INLINE LineJob job_for_line(LineJob job, Site line) {
  start_at(&job.rhs, line), start_at(&job.state, line);
  if (job.has_coefficients) start_at(&job.velocity, line), start_at(&job.medium, line);
  return job;
}

INLINE Column derive_column(const LineJob *job, Site line, int row, LineRow *kept) {
  const Five source = load_column_source(job, line, row);
  if (job->updates_state) {
    const Flow flow = flow_of(normal_last(source, job->axis));
    kept->inverse_density = flow.inverse_density, kept->sound = sound_speed(&flow);
  }
  return column_from(job, source);
}

// `own` is the first row's. The two rows before it hold what is known beyond the start. A column
// takes long to derive, so that happens a turn before it is needed.
INLINE void eliminate(const LineJob *job, Site line, LineRow *own, Fetcher *fetcher) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  Column ring[4], *before = ring, *here = ring + 1, *after = ring + 2, *coming = ring + 3;
  Nexts nexts = {0};
  *before = load_column(job, line, lo - 1);
  *here = derive_column(job, line, lo, own);
  *after = derive_column(job, line, lo + 1, own + 1);
  const Column beyond = load_column(job, line, hi);
  number weight = diagonal_weight(&job->band, lo);
  for (int row = lo; row < hi; row++, own++) {
    forget_loaded_values();
    fetch_next(fetcher, &job->rhs, COMPONENTS, line.is_dense);
    const Five waves = load_waves(job, line, row);
    eliminate_row(own, &nexts, weight, before, here, after, &waves);
    if (row + 2 < hi) {
      *coming = derive_column(job, line, row + 2, own + 2);
      weight = job->band.diagonal;
    } else {
      *coming = beyond;
      weight = diagonal_weight(&job->band, hi - 1);
    }
    Column *used = before;
    before = here, here = after, after = coming, coming = used;
  }
}

INLINE Five updated_point(Five u, Five w, const LineRow *own) {
  return state_after(u, w, own->inverse_density, own->sound * own->sound, reciprocal(own->sound));
}

// `own` is the last row's, and `next` and `second` are known beyond it.
INLINE void substitute(const LineJob *job, Site line, const LineRow *own, Five *next, Five *second,
                       Fetchers *fetchers) {
  for (int row = job->box.hi[LINE_AXIS] - 1; row >= job->box.lo[LINE_AXIS]; row--, own--) {
    forget_loaded_values();
    fetch_coefficients(fetchers, job, line.is_dense);
    Five *const solved = second;
    *solved = backward_rows(&own->row, next, second);
    second = next, next = solved;
    const Five w = merge_waves(*solved, job->axis);
    const Site site = at_row(line, row);
    if (job->updates_state) {
      store_five(&job->state, site, updated_point(load_five(&job->state, site), w, own));
    } else {
      store_five(&job->rhs, site, w);
    }
  }
}

INLINE void solve_vector(const LineJob *job, Site line, LineRow *rows, Fetchers *fetchers) {
  LineRow *first = rows + 2, *last = first + box_extent(&job->box, LINE_AXIS) - 1;
  first[-2].row = known_row(load_beyond(job, line, -2));
  first[-1].row = known_row(load_beyond(job, line, -1));
  const LineJob rebased = job_for_line(*job, line);
  const Site origin = {{0}, line.count, line.is_dense};
  eliminate(&rebased, origin, first, &fetchers->rhs);
  Five beyond[2] = {load_beyond(job, line, 1), load_beyond(job, line, 2)};
  substitute(&rebased, origin, last, &beyond[0], &beyond[1], fetchers);
}

// The job is a private copy, which no store can alias.
INLINE void solve_strips(const LineJob job, Piles piles, bool dense, LineRow *rows) {
  Strips strips = {0};
  for (Fetchers fetchers = {0}; next_strip(&strips, &fetchers, &job, piles);) {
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

// The common jobs get constants in place of their choices, which leaves none in the inner loops.
static void solve_piles(const LineJob *job, Piles piles, LineRow *rows) {
  if (is_on_bundles(job) && job->axis == Y) {
    solve_strips(on_bundles(*job, Y), piles, true, rows);
  } else if (is_on_bundles(job)) {
    solve_strips(on_bundles(*job, Z), piles, true, rows);
  } else if (!job->has_coefficients) {
    solve_strips(*job, piles, false, rows);
  } else if (lines_are_dense(job)) {
    solve_strips(with_coefficients(*job), piles, true, rows);
  } else {
    solve_strips(with_coefficients(*job), piles, false, rows);
  }
}

void IN_ISA(solve_share)(const LineJob *job, Share share, void *scratch) {
  Pile pile = {share};
  solve_piles(job, (Piles){&pile, &pile}, scratch);
}

static void solve_on_thread(const LineJob *job, Piles piles) {
  solve_piles(job, piles, own_scratch(job->scratch, job->scratch_size));
}

void IN_ISA(solve_lines)(const LineJob *job) { SHARE_LINES(&job->box, solve_on_thread, job); }
