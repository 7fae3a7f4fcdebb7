// The order in which a thread takes its vectors of lines, and what it fetches meanwhile.
//
// The rows of a line lie far apart in memory, which defeats the processor's prefetchers. So the
// vectors are taken in strips of a few neighbouring ones. While one strip is solved, vector by
// vector, the next is prefetched row by row, in contiguous runs and at an even pace.
#pragma once

#include <omp.h>

#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/prefetch.h"
#include "sp/kernels/line_rows.h"

// Two strips, and the eliminated rows of a vector, should fit in the level 2 cache.
enum { WIDEST_STRIP = 16, STRIP_POINTS = 10240 / sizeof(number) };

INLINE Site vector_numbered(const Box *box, long serial, bool dense) {
  int in_plane = divide_up(box_extent(box, LANE_AXIS), LANES);
  int first = box->lo[LANE_AXIS] + (int)(serial % in_plane) * LANES;
  return (Site){{first, box->lo[ACROSS_AXIS] + (int)(serial / in_plane), 0},
                min_int(LANES, box->hi[LANE_AXIS] - first),
                dense};
}

INLINE int strip_width(const Box *box) {
  return min_int(max_int(STRIP_POINTS / LANES / box_extent(box, LINE_AXIS), 1), WIDEST_STRIP);
}

// Walks over one field's part of the next strip.
typedef struct {
  const number *const *starts;  // of its vectors of lines, at the indices -width to -1
  ptrdiff_t width, vector;      // the index counts up to 0, which needs no comparison
  ptrdiff_t offset;             // of the row, in bytes
  int row;
} Fetcher;

typedef struct {
  Fetcher rhs, state, velocity, medium;
} Fetchers;

typedef struct {
  Share now, next;
  const number *starts[3][WIDEST_STRIP];
} Strips;

// The fetcher takes one step for each row of the current strip, however wide the next strip is.
INLINE Fetcher fetcher_for(const Strips *strips, const number **starts, const Box *box,
                           const Field *field) {
  const int width = (int)(strips->now.end - strips->now.first);
  const long first = is_empty(strips->next) ? strips->now.first : strips->next.first;
  for (int v = 0; v < width; v++) {
    starts[v] =
        address(field, at_row(vector_numbered(box, first + v, false), box->lo[LINE_AXIS]), 0);
  }
  return (Fetcher){starts + width, width, -width, 0, 0};
}

// Takes the next strip, and is false if there is none. The fetchers then start on the one after it.
INLINE bool next_strip(Strips *strips, Fetchers *fetchers, const LineJob *job, WorkQueues queues) {
  const Box *box = &job->box;
  strips->now = is_empty(strips->next) ? take(queues, strip_width(box)) : strips->next;
  strips->next = take(queues, strip_width(box));
  fetchers->rhs = fetcher_for(strips, strips->starts[0], box, &job->rhs);
  if (job->has_coefficients) {
    fetchers->velocity = fetcher_for(strips, strips->starts[1], box, &job->velocity);
    fetchers->medium = fetcher_for(strips, strips->starts[2], box, &job->medium);
  } else {
    fetchers->state = fetcher_for(strips, strips->starts[1], box, &job->state);
  }
  return !is_empty(strips->now);
}

// Calls `work` on every thread, with the queues from which it takes the box's vectors of lines.
#define SHARE_LINES(box, work, job)                                                \
  do {                                                                             \
    const int threads = omp_get_max_threads();                                     \
    WorkQueue queues[threads];                                                     \
    for (int n = 0; n < threads; n++)                                              \
      queues[n].left = share_of(vectors_of_lines(box, LANES), threads, n);         \
    _Pragma("omp parallel for schedule(static)") for (int n = 0; n < threads; n++) \
        work(job, queues_of(queues, threads, n));                                  \
  } while (0)

INLINE void fetch_next(Fetcher *fetcher, const Field *field, int components, bool is_dense) {
  const Layout *layout = &field->layout;
  const number *first =
      (const number *)((const char *)fetcher->starts[fetcher->vector] + fetcher->offset);
  // If the lanes lie far apart, each call prefetches for one lane only, and covers LANES rows of
  // it.
  if (!is_dense && layout->stride[LANE_AXIS] > COMPONENTS) {
    first += fetcher->row % LANES * layout->stride[LANE_AXIS];
  }
  if (is_dense ? layout->bundle : layout_is_interleaved(layout)) {
    prefetch_run(first, components * LANES);
  } else {
    UNROLL
    for (int m = 0; m < components; m++) prefetch(first + m * layout->component);
  }
  if (++fetcher->vector == 0) {
    fetcher->vector = -fetcher->width;
    fetcher->offset += layout->stride[LINE_AXIS] * (ptrdiff_t)sizeof(number);
    if (!is_dense) fetcher->row++;
  }
}

INLINE void fetch_coefficients(Fetchers *fetchers, const LineJob *job, bool is_dense) {
  if (job->has_coefficients) {
    fetch_next(&fetchers->velocity, &job->velocity, 1, is_dense);
    fetch_next(&fetchers->medium, &job->medium, MEDIUM_COMPONENTS, is_dense);
  } else {
    fetch_next(&fetchers->state, &job->state, COMPONENTS, is_dense);
  }
}

// Only the fused strategy has bundles, and all its fields lie alike.
INLINE bool is_on_bundles(const LineJob *job) { return job->rhs.layout.bundle != 0; }

// Sets the values that are the same in every job on bundles. The compiler then sees them as
// constants, and folds them into the addresses.
INLINE LineJob on_bundles(LineJob job, int axis) {
  job.axis = axis;
  job.has_coefficients = false;
  job.updates_state = axis == Z;
  job.state.layout.bundle = LANES;
  job.state.layout.component = LANES;
  job.rhs.layout = job.state.layout;
  return job;
}
