// How the threads share the work. The work items are numbered plane by plane, and each thread gets
// one contiguous range of them, so it works on the memory that it first touched.
#pragma once

#include <omp.h>

#include "sp/problem/layout.h"

// The work items first <= n < end.
typedef struct {
  long first, end;
} Share;

static inline bool is_empty(Share share) { return share.first >= share.end; }

static inline Share overlap(Share a, Share b) {
  return (Share){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

static inline Share share_of(long pieces, int threads, int thread) {
  return (Share){pieces * thread / threads, pieces * (thread + 1) / threads};
}

// Returns the calling thread's share. Call it within a parallel region.
static inline Share own_share(long pieces) {
  return share_of(pieces, omp_get_num_threads(), omp_get_thread_num());
}

// The number of work items in a line solve. Each is one SIMD vector of neighbouring lines, which
// run along axis 2.
static inline long vectors_of_lines(const Box *box, int lanes) {
  return (long)divide_up(box_extent(box, 0), lanes) * box_extent(box, 1);
}

// The first pass forms and solves the x lines of a plane in ribbons (see simd/ribbon.h), and then
// solves the plane's y lines in vectors. A thread gets the same part of both: some whole planes,
// and at each end a part of a plane that it shares with another thread. The y lines of a shared
// plane are "late": they must wait for a barrier. If each thread has only a few planes, the y lines
// of all planes wait for it, so that the work after the barrier is spread evenly.
typedef struct {
  Share planes;           // the whole ones
  Share ribbons[2];       // of the shared plane before them, and of the one after
  Share late_vectors[2];  // of the same two, or the first for all its planes if all are late
  bool all_are_late;
} FirstPassShare;

static inline bool all_planes_are_late(int planes, int threads) {
  return planes % threads && planes / threads < 8;
}

// The same part of the work, counted in items of which `to` make as much as `from` did.
static inline Share rescaled(Share share, long to, long from) {
  return (Share){share.first * to / from, share.end * to / from};
}

static inline FirstPassShare first_pass_share(const Box *box, int ribbon_lines, int lanes,
                                              int threads, int thread) {
  const long plane_ribbons = divide_up(box_extent(box, Y), ribbon_lines);
  const long plane_vectors = divide_up(box_extent(box, X), lanes);
  const Share own = share_of(plane_ribbons * box_extent(box, Z), threads, thread);
  const Share planes = {(own.first + plane_ribbons - 1) / plane_ribbons, own.end / plane_ribbons};
  const Share before = overlap(own, (Share){0, planes.first * plane_ribbons});
  // If the share lies within one plane, `before` has all of it.
  const Share after =
      overlap((Share){before.end, own.end}, (Share){planes.end * plane_ribbons, own.end});
  const bool all_are_late = all_planes_are_late(box_extent(box, Z), threads);
  const Share late[] = {all_are_late ? own : before, all_are_late ? (Share){0, 0} : after};
  return (FirstPassShare){planes,
                          {before, after},
                          {rescaled(late[0], plane_vectors, plane_ribbons),
                           rescaled(late[1], plane_vectors, plane_ribbons)},
                          all_are_late};
}

// A work queue holds what is left of one thread's share. A thread that has emptied its own queue
// takes work from the next one, since cores seldom run equally fast.
typedef struct {
  _Alignas(64) Share left;
} WorkQueue;

// Takes at most `most` work items, and fewer near the end, so that the threads finish together.
static inline Share take_from(WorkQueue *queue, long most) {
  long third = (queue->left.end - __atomic_load_n(&queue->left.first, __ATOMIC_RELAXED) + 2) / 3;
  if (third < 1) return (Share){0, 0};
  long count = third < most ? third : most;
  long first = __atomic_fetch_add(&queue->left.first, count, __ATOMIC_RELAXED);
  return overlap((Share){first, first + count}, (Share){0, queue->left.end});
}

typedef struct {
  WorkQueue *own, *next;
} WorkQueues;

static inline WorkQueues queues_of(WorkQueue *all, int threads, int thread) {
  return (WorkQueues){&all[thread], &all[(thread + 1) % threads]};
}

static inline Share take(WorkQueues queues, long most) {
  Share share = take_from(queues.own, most);
  return is_empty(share) ? take_from(queues.next, most) : share;
}
