// The kernel of the pipeline exchange. It visits each batch twice, to eliminate and to substitute.
// A thread takes the same lines both times, so the rows that it has kept are still in its cache.
#include "sp/cpu/simd/sweeps.h"
#include "sp/kernels/pipeline_kernels.h"

static void mirror_field(Field *field, int rows) {
  field->layout.origin += (rows - 1) * field->layout.stride[LINE_AXIS];
  field->layout.stride[LINE_AXIS] *= -1;
}

// The sweeps only go towards higher rows. So a job that eliminates towards lower rows is mirrored.
static PipelineJob with_rising_rows(PipelineJob job) {
  if (job.direction > 0) return job;
  const int rows = job.lines.band.rows;
  const Box box = job.lines.box;
  mirror_field(&job.lines.rhs, rows);
  mirror_field(&job.lines.state, rows);
  job.lines.box = box_with(box, LINE_AXIS, rows - box.hi[LINE_AXIS], rows - box.lo[LINE_AXIS]);
  job.direction = +1;
  return job;
}

// Messages are dense in every layout of the fields.
INLINE Site in_message(Site line) {
  line.is_dense = true;
  return line;
}

// In a message, a vector usually straddles two cache lines. The previous vector has already fetched
// the first, so this fetches the one that holds the last lane.
INLINE void fetch_message(const Field *field, Site line, int components) {
  if (!field->data) return;
  const number *last_lane = address(field, in_message(line), 0) + LANES - 1;
  for (int m = 0; m < components; m++) prefetch(last_lane + m * field->layout.component);
}

// Prefetches what the fetchers of strip.h leave out: the messages, and the state just beyond each
// end of this rank's piece of the lines.
INLINE void fetch_edges(const PipelineJob *job, Site line) {
  const LineJob *lines = &job->lines;
  const Site before = at_row(line, lines->box.lo[LINE_AXIS] - 1),
             after = at_row(line, lines->box.hi[LINE_AXIS]);
  prefetch_run(address(&lines->state, before, 0), COMPONENTS * LANES);
  prefetch_run(address(&lines->state, after, 0), COMPONENTS * LANES);
  fetch_message(&job->rows_before, line, CUT_ROWS_COMPONENTS);
  fetch_message(&job->received, line, job->is_in_middle ? CUT_ROWS_COMPONENTS : END_COMPONENTS);
  fetch_message(&job->sent, line, job->substitutes ? END_COMPONENTS : CUT_ROWS_COMPONENTS);
}

// Both visits eliminate with the same instructions, so keeping the factors changes no bit.
INLINE void visit_piece(const PipelineJob *job, Site line, LineRow *first, Fetchers *fetchers) {
  const LineRow *last = first + box_extent(&job->lines.box, LINE_AXIS) - 1;
  const LineJob rebased = job_for_line(job->lines, line);
  const Site origin = {{0}, line.count, line.is_dense}, message = in_message(line);
  if (!job->substitutes || !job->keeps_factors) {
    first[-2].row = row_before_piece(job, message, INNER);
    first[-1].row = row_before_piece(job, message, OUTER);
    eliminate(&rebased, origin, first, fetchers, !job->substitutes);
  }
  if (job->substitutes) {
    const End beyond = end_after_piece(job, message, &last[-1].row, &last->row);
    pass_end_back(job, message, substitute(&rebased, origin, last, beyond, fetchers));
  } else {
    pass_rows_on(job, message, &last[-1].row, &last->row);
  }
}

INLINE Fetchers fetchers_of_next(Strips *strips, const LineJob *lines) {
  return (Fetchers){.rhs = fetcher_for(strips, strips->starts[0], &lines->box, &lines->rhs),
                    .state = fetcher_for(strips, strips->starts[1], &lines->box, &lines->state)};
}

// Each strip is prefetched while the one before it is solved, so the first needs its own fetch.
INLINE void fetch_first_strip(const PipelineJob *job, Share strip, bool dense) {
  const LineJob *lines = &job->lines;
  Strips strips = {.now = strip};
  Fetchers fetchers = fetchers_of_next(&strips, lines);
  for (long left = (strip.end - strip.first) * box_extent(&lines->box, LINE_AXIS); left; left--) {
    fetch_next(&fetchers.rhs, &lines->rhs, COMPONENTS, dense);
    fetch_coefficients(&fetchers, lines, dense);
  }
}

// The job is a private copy, which no store can alias.
INLINE void visit_share(LineJob lines, bool dense, PipelineJob job, Share share) {
  job.lines = lines;
  job.lines.has_coefficients = false;  // always so, and now the compiler knows it
  job.rows_before.layout.bundle = job.received.layout.bundle = job.sent.layout.bundle = 0;
  const int width = strip_width(&lines), kept_rows = box_extent(&lines.box, LINE_AXIS) + 2;
  Strips strips = {0};
  strips.next = overlap(share, (Share){share.first, share.first + width});
  if (!job.substitutes || !job.keeps_factors) fetch_first_strip(&job, strips.next, dense);
  while (!is_empty(strips.next)) {
    strips.now = strips.next;
    strips.next = overlap(share, (Share){strips.now.end, strips.now.end + width});
    Fetchers fetchers = fetchers_of_next(&strips, &job.lines);
    for (long serial = strips.now.first; serial < strips.now.end; serial++) {
      const long place = job.keeps_factors ? serial : share.first;
      fetch_edges(&job, vector_numbered(&lines.box, serial + 1, dense));
      visit_piece(&job, vector_numbered(&lines.box, serial, dense),
                  (LineRow *)lines.scratch + place * kept_rows + 2, &fetchers);
    }
  }
}

static void visit_on_thread(const PipelineJob *shared) {
  const PipelineJob job = with_rising_rows(*shared);
  const Share share = own_share(vectors_of_lines(&job.lines.box, LANES));
  if (is_empty(share)) return;
  if (packing_of_lines(&job.lines) != NO_PACKING) {
    FOR_PACKED_LINES(visit_share, &job.lines, job, share);
  } else {
    visit_share(job.lines, false, job, share);
  }
}

// Even a parallel region of one thread makes system calls, which would slow a small batch.
void IN_ISA(pipeline)(const PipelineJob *job) {
  if (omp_get_max_threads() == 1) {
    visit_on_thread(job);
    return;
  }
#pragma omp parallel
  visit_on_thread(job);
}
