// The two sweeps over a vector of lines. Each of them fetches a part of the next strip, which keeps
// the memory busy throughout.
#pragma once

#include "sp/cpu/simd/rows.h"
#include "sp/cpu/simd/strip.h"

// Makes a line's first point the origin, so that an address is a pointer and a multiple of a
// stride.
INLINE void start_at(Field *field, Site line) {
  field->data = address(field, at_row(line, 0), 0);
  field->layout.origin = 0;
}

INLINE LineJob job_for_line(LineJob job, Site line) {
  start_at(&job.rhs, line);
  start_at(&job.state, line);
  if (job.has_coefficients) {
    start_at(&job.velocity, line);
    start_at(&job.medium, line);
  }
  return job;
}

// The sums are in the stencil's order, so that a column has the same bits wherever it is made.
INLINE Column derive_column(const LineJob *job, Site line, int row, LineRow *kept) {
  const Five source = load_column_source(job, line, row);
  if (job->has_coefficients) return column_from(job, source);
  const Flow flow = flow_with(normal_last(source, job->axis), derived_from(source));
  if (job->updates_state) {
    kept->inverse_density = flow.inverse_density;
    kept->sound = sound_speed(&flow);
  }
  return column_of_flow(&job->band, &flow, Z);
}

// `own` points to the first row. The two rows before it hold what is known beyond the start. A
// column takes long to derive, so that happens one iteration before it is needed. Set `fetches_all`
// if no substitution follows, so that this sweep prefetches the whole of the next strip.
INLINE void eliminate(const LineJob *job, Site line, LineRow *own, Fetchers *fetchers,
                      bool fetches_all) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  Column ring[3], *here = ring, *after = ring + 1, *coming = ring + 2;
  Front front = front_after(&own[-2].row, &own[-1].row, load_column(job, line, lo - 1));
  *here = derive_column(job, line, lo, own);
  *after = derive_column(job, line, lo + 1, own + 1);
  const Column beyond = load_column(job, line, hi);
  number weight = diagonal_weight(&job->band, lo);
  for (int row = lo; row < hi; row++, own++) {
    forget_loaded_values();
    fetch_next(&fetchers->rhs, &job->rhs, COMPONENTS, line.is_dense);
    if (fetches_all) fetch_coefficients(fetchers, job, line.is_dense);
    const Five waves = load_waves(job, line, row);
    start_row(&front, &own->row, &own[-1].row, &own[-2].row, weight, *here, &waves);
    end_row(&front, &own->row, &own[-1].row, *after);
    if (row + 2 < hi) {
      *coming = derive_column(job, line, row + 2, own + 2);
      weight = job->band.diagonal;
    } else {
      *coming = beyond;
      weight = diagonal_weight(&job->band, hi - 1);
    }
    Column *used = here;
    here = after;
    after = coming;
    coming = used;
  }
}

// `own` points to the last row, and `beyond` holds the solved unknowns after it. Returns the first
// two unknowns.
INLINE End substitute(const LineJob *job, Site line, const LineRow *own, End beyond,
                      Fetchers *fetchers) {
  Five *next = &beyond.outer, *second = &beyond.inner;
  for (int row = job->box.hi[LINE_AXIS] - 1; row >= job->box.lo[LINE_AXIS]; row--, own--) {
    forget_loaded_values();
    fetch_coefficients(fetchers, job, line.is_dense);
    Five *const solved = second;
    *solved = backward_rows(&own->row, next, second);
    second = next;
    next = solved;
    const Five w = merge_waves(*solved, job->axis);
    const Site site = at_row(line, row);
    if (job->updates_state) {
      const Five u = load_five(&job->state, site);
      store_five(&job->state, site, state_after_kept(u, w, own->inverse_density, own->sound));
    } else {
      store_five(&job->rhs, site, w);
    }
  }
  return (End){*second, *next};
}
