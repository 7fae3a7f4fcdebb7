// The kernels of the pipeline exchange. A thread takes the same share of every batch, so it finds
// in its own cache both the factors that it has kept and the lines that it has fetched.
#include "sp/cpu/simd/sweeps.h"
#include "sp/kernels/pipeline_kernels.h"

static void mirror_field(Field *field, int rows) {
  field->layout.origin += (rows - 1) * field->layout.stride[LINE_AXIS];
  field->layout.stride[LINE_AXIS] *= -1;
}

static Box mirrored_box(Box box, int rows) {
  return box_with(box, LINE_AXIS, rows - box.hi[LINE_AXIS], rows - box.lo[LINE_AXIS]);
}

// The sweeps only know rising rows. So rows that are eliminated downwards are counted from the top.
static PipelineJob with_rising_rows(PipelineJob job) {
  if (job.direction > 0) return job;
  const int rows = job.lines.band.rows;
  mirror_field(&job.lines.rhs, rows), mirror_field(&job.lines.state, rows);
  job.lines.box = mirrored_box(job.lines.box, rows);
  job.upcoming = mirrored_box(job.upcoming, rows);
  job.direction = +1;
  return job;
}

INLINE void eliminate_piece(const PipelineJob *job, Site line, LineRow *first, Fetchers *fetchers) {
  const LineRow *last = first + box_extent(&job->lines.box, LINE_AXIS) - 1;
  first[-2].row = row_before_piece(job, line, INNER);
  first[-1].row = row_before_piece(job, line, OUTER);
  const LineJob rebased = job_for_line(job->lines, line);
  eliminate(&rebased, (Site){{0}, line.count, line.is_dense}, first, &fetchers->rhs);
  line.is_dense = true;  // messages always are
  store_passed_row(job, line, INNER, &last[-1].row);
  store_passed_row(job, line, OUTER, &last->row);
}

INLINE void substitute_piece(const PipelineJob *job, Site line, LineRow *first,
                             Fetchers *fetchers) {
  const LineRow *last = first + box_extent(&job->lines.box, LINE_AXIS) - 1;
  const LineJob rebased = job_for_line(job->lines, line);
  const Site origin = {{0}, line.count, line.is_dense};
  line.is_dense = true;
  const End beyond = end_after_piece(job, line, &last[-1].row, &last->row);
  pass_end_back(job, line, substitute(&rebased, origin, last, beyond, fetchers));
}

typedef enum { ELIMINATION, SUBSTITUTION } Sweep;

// The job is a private copy, which no store can alias.
INLINE void sweep_share(PipelineJob job, LineJob lines, Share share, Sweep sweep, bool dense) {
  job.lines = lines;
  job.lines.has_coefficients = false;  // always so, and now the compiler knows it
  job.received.layout.bundle = job.sent.layout.bundle = 0;
  const int kept_rows = box_extent(&lines.box, LINE_AXIS) + 2;
  for (long first = share.first; first < share.end; first += WIDEST_STRIP) {
    Strips strips = {.now = overlap(share, (Share){first, first + WIDEST_STRIP})};
    Fetchers fetchers = {
        .rhs = fetcher_for(&strips, strips.starts[0], &job.upcoming, &lines.rhs),
        .state = fetcher_for(&strips, strips.starts[1], &job.upcoming, &lines.state)};
    for (long serial = first; serial < strips.now.end; serial++) {
      const Site line = vector_numbered(&lines.box, serial, dense);
      LineRow *first_row = (LineRow *)lines.scratch + serial * kept_rows + 2;
      if (sweep == ELIMINATION) {
        eliminate_piece(&job, line, first_row, &fetchers);
      } else {
        substitute_piece(&job, line, first_row, &fetchers);
      }
    }
  }
}

INLINE void sweep_on_thread(const PipelineJob *shared, Sweep sweep) {
  const PipelineJob job = with_rising_rows(*shared);
  const Share share = own_share(vectors_of_lines(&job.lines.box, LANES));
  if (!is_on_bundles(&job.lines)) {
    sweep_share(job, job.lines, share, sweep, false);
  } else if (job.lines.axis == Y) {
    sweep_share(job, on_bundles(job.lines, Y), share, sweep, true);
  } else {
    sweep_share(job, on_bundles(job.lines, Z), share, sweep, true);
  }
}

void IN_ISA(eliminate)(const PipelineJob *job) {
#pragma omp parallel
  sweep_on_thread(job, ELIMINATION);
}

void IN_ISA(substitute)(const PipelineJob *job) {
#pragma omp parallel
  sweep_on_thread(job, SUBSTITUTION);
}
