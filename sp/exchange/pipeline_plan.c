#include "sp/exchange/pipeline_plan.h"

#include <math.h>

#include "sp/solver/messages.h"

// In points, and on a CPU for each thread: the work that a turn's messages and its cold start are
// worth, and the largest batch. That of a GPU only limits the memory of the factors.
static const struct {
  double turn, largest_batch;
} cpu_points = {4096, 8192}, gpu_points = {1 << 18, 1 << 23};

// More batches fill the pipeline sooner, and each costs a turn. The sum is least at the root.
static int batches_wanted(const Backend *backend, int threads, const Decomposition *part,
                          int axis) {
  const bool on_cpu = backend->uses_host_memory;
  const Box longest = box_with(part->own, axis, 0, divide_up(part->whole.hi[axis], part->ranks[axis]));
  const double points = (double)box_points(longest) / (on_cpu ? max_int(threads, 1) : 1);
  return (int)ceil(fmax(sqrt(pipeline_depth(part, axis) * points / (on_cpu ? cpu_points : gpu_points).turn),
                        points / (on_cpu ? cpu_points : gpu_points).largest_batch));
}

PipelinePlan pipeline_plan(const Backend *backend, int threads, const Decomposition *part,
                           int axis) {
  const int wanted = batches_wanted(backend, threads, part, axis);
  const int planes = box_extent(&part->own, across_axis(axis));
  const int vectors = divide_up(part->own.hi[X], CPU_CACHE_LINE);
  // The largest batch sets the pace, so there are no more groups than its size needs.
  return (PipelinePlan){.groups = divide_up(planes, divide_up(planes, wanted)),
                        .parts = min_int(divide_up(wanted, planes), vectors)};
}

// Parts meet at whole vectors.
Box pipeline_batch(const Decomposition *part, int axis, PipelinePlan plan, int batch) {
  const int nx = part->own.hi[X];
  Box vectors = box_with(part->own, X, 0, divide_up(nx, CPU_CACHE_LINE));
  vectors = box_share(vectors, X, plan.parts, batch % plan.parts);
  vectors = box_share(vectors, across_axis(axis), plan.groups, batch / plan.parts);
  return box_with(vectors, X, vectors.lo[X] * CPU_CACHE_LINE,
                  min_int(vectors.hi[X] * CPU_CACHE_LINE, nx));
}
