// BATCHES=N splits the lines of a cut direction on grids that are too small to need it.
#include <stdlib.h>

#include "sp/exchange/pipeline_plan.h"
#include "sp/solver/messages.h"

int __real_batch_count(const Solver *solver, int axis);

int __wrap_batch_count(const Solver *solver, int axis) {
  const char *wanted = getenv("BATCHES");
  if (!wanted) return __real_batch_count(solver, axis);
  const int planes = box_extent(&solver->part.own, across_axis(axis));
  return min_int((int)strtol(wanted, NULL, 10), divide_up(planes, 2));
}

PipelinePlan __real_pipeline_plan(const Decomposition *part, int axis, bool is_cached, int threads);

// Both the planes and each plane's lines are split.
PipelinePlan __wrap_pipeline_plan(const Decomposition *part, int axis, bool is_cached,
                                  int threads) {
  const char *text = getenv("BATCHES");
  if (!text) return __real_pipeline_plan(part, axis, is_cached, threads);
  const int wanted = (int)strtol(text, NULL, 10);
  return (PipelinePlan){min_int(wanted, box_extent(&part->own, across_axis(axis))),
                        min_int(wanted, divide_up(part->own.hi[X], CPU_CACHE_LINE))};
}
