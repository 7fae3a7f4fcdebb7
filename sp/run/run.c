// What a run has chosen and met, as its report and its record tell it.
#include "sp/run/run.h"

#include <math.h>

#include "sp/strategies/structs.h"

int run_ranks(const Run *run) {
  return run->options.rank_count ? run->options.rank_count : team_size();
}

const char *run_library(const Run *run) {
  const Backend *backend = &run->placement.backend;
  if (!backend->kernels) return NULL;
  for (int axis = X; axis <= Z; axis++) {
    const Route *route = run->method.strategy->routes[axis];
    if (route && route->calls_library && !is_cut(&run->part, axis)) {
      return backend->blas->version();
    }
  }
  return NULL;
}

const char *run_layout(const Run *run) {
  const Strategy *strategy = run->method.strategy;
  if (run->method.layout == OWN_LAYOUT) return run->placement.backend.own_layout;
  const bool takes_layout = strategy->layout == structs_layout || strategy->variant_applies;
  return takes_layout ? resident_layout_name(run->method.layout) : NULL;
}

const char *run_variant(const Run *run, int index) {
  const Variant *variant = strategy_variant(run->method.strategy, &run->placement.backend, index);
  return variant ? variant->name : NULL;
}

const char *run_nccl(const Run *run) {
  const Carrier *carrier = carrier_at(run->method.carrier);
  return carrier && carrier->version ? carrier->version() : NULL;
}

const char *run_buffers(const Run *run) {
  if (!placement_is_on_gpu(&run->placement) || run_ranks(run) == 1) return NULL;
  if (run->method.carrier != MPI_CARRIER) return NULL;
  return run->method.stages_messages ? "stage" : "direct";
}

double run_contention(const Run *run) {
  const double large_share = 0.25;
  const double least_seconds = 0.02;  // more than one other task takes in one turn
  if (run->placement.shares_cpus || placement_over_quota(&run->placement)) return 0;
  double waited = 0, seconds = 0;
  for (int n = 0; n < run->options.repeats; n++) {
    waited += run->loads[n].waited_seconds;
    seconds += run->seconds[n];
  }
  return waited > fmax(large_share * seconds, least_seconds) ? waited / seconds : 0;
}
