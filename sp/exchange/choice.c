#include "sp/exchange/choice.h"

#include <string.h>

#include "sp/exchange/pipeline_plan.h"
#include "sp/solver/messages.h"

// Estimates the doubles that a rank moves in a step, for one point along x. A cut direction reads
// the rank's fields up to twice more, and sends about 100 doubles for each line. A double that is
// sent is taken to cost four times as much as a local one.
static double data_moved(const Decomposition *part, int threads) {
  (void)threads;
  double per_point = 45;
  for (int axis = Y; axis <= Z; axis++) {
    if (is_cut(part, axis)) per_point += 20 + 400. / box_extent(&part->own, axis);
  }
  return per_point * box_extent(&part->own, Y) * box_extent(&part->own, Z);
}

// The functions below model a CPU rank's time. Their unit is the time that one thread takes for a
// whole step of one point, when no direction is cut. The weights were fitted to simulated runs, as
// docs/internals/exchanges.md says.

typedef double CutTime(const Decomposition *part, int axis, int threads);

static double points_of_a_thread(const Decomposition *part, int threads) {
  return (double)box_points(part->own) / threads;
}

// A rank is idle for as many turns as it takes to fill the pipeline and to drain it. What the other
// turns cost beyond their work is in the weights.
static double pipeline_cut_time(const Decomposition *part, int axis, int threads) {
  const double for_a_point = 0.55, for_a_line = 12;
  const double work =
      points_of_a_thread(part, threads) * (for_a_point + for_a_line / box_extent(&part->own, axis));
  const int batches = pipeline_batches(pipeline_plan(part, axis, true, threads));
  const int depth = pipeline_depth(part, axis);
  return work * (batches + depth) / batches + CPU_TURN_POINTS * (depth + 1.);
}

// The ranks share out the interface systems by whole planes. If there are few planes, most ranks
// get none, and wait for those that have one.
static double interface_cut_time(const Decomposition *part, int axis, int threads) {
  const double for_a_point = 0.85, for_a_cut = 20, for_a_peer = 640;
  const int planes = divide_up(box_extent(&part->own, across_axis(axis)), part->ranks[axis]);
  const double lines = (double)planes * box_extent(&part->own, X) / threads;
  return for_a_point * points_of_a_thread(part, threads) +
         (for_a_cut * lines + for_a_peer) * (part->ranks[axis] - 1);
}

// Of a whole step, each of the solves along y and z takes a quarter.
static double step_time(const Decomposition *part, int threads, CutTime *cut_time) {
  const double whole = points_of_a_thread(part, threads);
  double solves = 0;
  for (int axis = Y; axis <= Z; axis++) {
    solves += is_cut(part, axis) ? cut_time(part, axis, threads) : whole / 4;
  }
  return whole / 2 + solves;
}

static double pipeline_time(const Decomposition *part, int threads) {
  return step_time(part, threads, pipeline_cut_time);
}

static Decomposition grid_for(const Problem *problem, Workers workers, const Exchange *exchange,
                              const int ranks[AXES]) {
  if (ranks[Y]) return decomposition_for(problem, ranks, 0);
  GridCost *cost = workers.on_cpu && exchange == &pipeline_exchange ? pipeline_time : data_moved;
  return decomposition_cheapest(problem, workers.ranks, cost, workers.threads);
}

// GPUs always take `interface`, since they can afford its extra arithmetic and would stand idle
// while a pipeline fills. On CPUs the cost model decides.
static const Exchange *default_exchange(const Problem *problem, Workers workers,
                                        const int ranks[AXES]) {
  if (!workers.on_cpu) return &interface_exchange;
  const Decomposition piped = grid_for(problem, workers, &pipeline_exchange, ranks),
                      joined = grid_for(problem, workers, &interface_exchange, ranks);
  const bool pipeline_wins = pipeline_time(&piped, workers.threads) <
                             step_time(&joined, workers.threads, interface_cut_time);
  return pipeline_wins ? &pipeline_exchange : &interface_exchange;
}

void exchange_choose(const Problem *problem, Workers workers, const Exchange **exchange,
                     int ranks[AXES]) {
  if (!*exchange) *exchange = default_exchange(problem, workers, ranks);
  const Decomposition part = grid_for(problem, workers, *exchange, ranks);
  memcpy(ranks, part.ranks, sizeof part.ranks);
}
