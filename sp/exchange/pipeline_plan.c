#include "sp/exchange/pipeline_plan.h"

#include <math.h>

#include "sp/solver/messages.h"

// `turn` is the fixed cost of one turn of the pipeline, and `largest_batch` limits a batch. Both
// are in grid points, and on a CPU they are for each thread. Two of a CPU's largest batches, with
// their factors, take under 3 MB of cache. On a GPU the largest batch only limits the memory used.
// The GPU's sizes have not been timed on any GPU.
typedef struct {
  double turn, largest_batch;
} Sizes;

static const Sizes cpu_sizes = {CPU_TURN_POINTS, 8192}, gpu_sizes = {1 << 18, 1 << 23};

// Planning visits every batch, and a grid that is far too large must still be refused quickly. A
// CPU reaches this limit only with over a billion points for each thread.
enum { MOST_BATCHES = 1 << 17 };

// More batches fill the pipeline sooner, but each batch adds the cost of a turn. The square root
// below is the count at which the sum of the two costs is least.
static int batches_wanted(const Decomposition *part, int axis, Sizes sizes, int threads) {
  const int most_rows = divide_up(part->whole.hi[axis], part->ranks[axis]);
  const double points = (double)box_points(box_with(part->own, axis, 0, most_rows)) / threads;
  const double for_filling = sqrt(pipeline_depth(part, axis) * points / sizes.turn);
  return (int)ceil(fmin(fmax(for_filling, points / sizes.largest_batch), MOST_BATCHES));
}

PipelinePlan pipeline_plan(const Decomposition *part, int axis, bool is_cached, int threads) {
  const int wanted = is_cached ? batches_wanted(part, axis, cpu_sizes, max_int(threads, 1))
                               : batches_wanted(part, axis, gpu_sizes, 1);
  const int planes = box_extent(&part->own, across_axis(axis));
  const int vectors = divide_up(part->own.hi[X], CPU_CACHE_LINE);
  // The largest batch sets the pace, so this takes the fewest groups that make it no larger.
  return (PipelinePlan){.groups = divide_up(planes, divide_up(planes, wanted)),
                        .parts = min_int(divide_up(wanted, planes), vectors)};
}

// A plane is split along x at multiples of a cache line, so no SIMD vector is split.
Box pipeline_batch(const Decomposition *part, int axis, PipelinePlan plan, int batch) {
  const int nx = part->own.hi[X];
  Box vectors = box_with(part->own, X, 0, divide_up(nx, CPU_CACHE_LINE));
  vectors = box_share(vectors, X, plan.parts, batch % plan.parts);
  vectors = box_share(vectors, across_axis(axis), plan.groups, batch / plan.parts);
  return box_with(vectors, X, vectors.lo[X] * CPU_CACHE_LINE,
                  min_int(vectors.hi[X] * CPU_CACHE_LINE, nx));
}
