// The order in which a thread takes its vectors of lines, and what it fetches meanwhile.
//
// The rows of a line lie far apart in memory, which defeats the processor's prefetchers. So the
// vectors are taken in strips of a few neighbouring ones. While one strip is solved, vector by
// vector, the next is prefetched row by row, in contiguous runs and at an even pace.
#pragma once

#include <omp.h>

#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/packing.h"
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

// Where each component has an array of its own, a narrow strip would use only a part of each cache
// line that it fetches, and of the pair of lines that processors fetch together.
INLINE int strip_width(const LineJob *job) {
  const int least = packing_of(&job->rhs.layout) == PLANAR ? 2 * LINE_VECTORS : 1;
  const int fitting = STRIP_POINTS / LANES / box_extent(&job->box, LINE_AXIS);
  return min_int(max_int(fitting, least), WIDEST_STRIP);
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
  strips->now = is_empty(strips->next) ? take(queues, strip_width(job)) : strips->next;
  strips->next = take(queues, strip_width(job));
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

// The packing of a job that solves along y or z in the resident fields, with the coefficients taken
// from the state. That is every job of `fused` and of the exchanges.
INLINE Packing packing_of_lines(const LineJob *job) {
  const bool is_usual =
      !job->has_coefficients && job->axis != X && lie_alike(&job->rhs.layout, &job->state.layout);
  return is_usual ? packing_of(&job->state.layout) : NO_PACKING;
}

// Restates what is known of such a job, and takes a solve along z to update the state. The compiler
// then sees constants, and folds them into the addresses.
INLINE LineJob packed_lines(LineJob job, Packing packing, int axis) {
  job.axis = axis;
  job.has_coefficients = false;
  job.updates_state = axis == Z;
  job.rhs.layout = job.state.layout = restated(job.state.layout, packing);
  return job;
}

// Calls function(lines, is_dense, ...) in a copy of its own for each packing and axis.
#define FOR_PACKED_LINES(function, job, ...) \
  FOR_PACKING(packing_of_lines(job), ALONG_Y_OR_Z, function, job, __VA_ARGS__)
#define ALONG_Y_OR_Z(packing, function, job, ...)                                      \
  ((job)->axis == Y                                                                    \
       ? function(packed_lines(*(job), packing, Y), (packing) != STRUCTS, __VA_ARGS__) \
       : function(packed_lines(*(job), packing, Z), (packing) != STRUCTS, __VA_ARGS__))
