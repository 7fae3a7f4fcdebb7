#include "sp/exchange/batches.h"

#include "sp/solver/messages.h"

// On a CPU, two batches are in use at a time. If they stay in the last-level cache, the solve need
// not read main memory.
enum { CACHED_BYTES_A_THREAD = 2 << 20 };

// On a GPU, more batches would hide little more of the messages' time, and smaller ones would leave
// much of the GPU idle. All ranks must get the same count, so it does not depend on their paths.
enum { MOST_GPU_BATCHES = 4, FEWEST_GPU_LINES = 1 << 12 };

int batch_count(const Solver *solver, int axis) {
  const Decomposition *part = &solver->part;
  const int planes = box_extent(&part->own, across_axis(axis)), ranks = part->ranks[axis];
  const size_t lines = (size_t)planes * (size_t)box_extent(&part->own, X);
  size_t wanted = lines / FEWEST_GPU_LINES;
  if (wanted > MOST_GPU_BATCHES) wanted = MOST_GPU_BATCHES;
  if (solver->backend.caches_batches) {
    size_t points = lines * (size_t)divide_up(part->whole.hi[axis], ranks);
    size_t cached = (size_t)CACHED_BYTES_A_THREAD * (size_t)max_int(solver->method.threads, 1);
    wanted = points * sizeof(number[2 * COMPONENTS]) / cached;
  }
  const int most = planes / ranks;  // or some ranks would wait while others solve the interfaces
  return max_int(wanted < (size_t)most ? (int)wanted : most, 1);
}

// Batches meet at even planes, so that they share no brick.
Box batch_box(const Decomposition *part, int axis, int count, int batch) {
  const int across = across_axis(axis), lo = part->own.lo[across], hi = part->own.hi[across];
  Box pairs =
      box_share(box_with(part->own, across, lo / 2, divide_up(hi, 2)), across, count, batch);
  return box_with(pairs, across, max_int(2 * pairs.lo[across], lo),
                  min_int(2 * pairs.hi[across], hi));
}

// Deals `planes` planes to the ranks round-robin, and returns how many go to the ranks before
// `peer`.
static int dealt_before(int planes, int ranks, int peer) {
  return planes / ranks * peer + min_int(planes % ranks, peer);
}

// The round-robin continues from one batch to the next, so a rank's total number of planes does not
// depend on the number of batches.
Box batch_share(const Decomposition *part, int axis, Box batch, int peer) {
  const int across = across_axis(axis), first = part->own.lo[across], ranks = part->ranks[axis];
  int edges[2];
  for (int n = 0; n < 2; n++) {
    edges[n] = batch.lo[across] + dealt_before(batch.hi[across] - first, ranks, peer + n) -
               dealt_before(batch.lo[across] - first, ranks, peer + n);
  }
  return box_with(batch, across, edges[0], edges[1]);
}
