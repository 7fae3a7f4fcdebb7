#include "sp/exchange/choice.h"

#include <string.h>

#include "sp/exchange/pipeline_plan.h"
#include "sp/solver/messages.h"

// In doubles. A cut direction reads the block up to twice more and sends about 100 doubles a line,
// each taken to cost four times a local one.
static double data_moved(const Decomposition *part, int threads) {
  (void)threads;
  double per_point = 45;
  for (int axis = Y; axis <= Z; axis++) {
    if (is_cut(part, axis)) per_point += 20 + 400. / box_extent(&part->own, axis);
  }
  return per_point * box_extent(&part->own, Y) * box_extent(&part->own, Z);
}

// The rest models a CPU rank's time. Its unit is what one thread takes for a whole step of one
// point where nothing is cut. The weights were fitted to simulated runs, as docs/mpi.md says.

typedef double CutTime(const Decomposition *part, int axis, int threads);

static double points_of_a_thread(const Decomposition *part, int threads) {
  return (double)box_points(part->own) / threads;
}

// A rank is idle for as many turns as it takes to fill the pipeline and to drain it.
static double pipeline_cut_time(const Decomposition *part, int axis, int threads) {
  const int batches = pipeline_batches(pipeline_plan(part, axis, true, threads));
  const double for_a_point = 0.36, for_a_line = 5.5;
  const double work =
      points_of_a_thread(part, threads) * (for_a_point + for_a_line / box_extent(&part->own, axis));
  const double turn = work / batches + CPU_TURN_POINTS;
  return turn * (batches + pipeline_depth(part, axis));
}

// The ranks share out the joining systems by whole planes, so with few planes most get none.
static double interface_cut_time(const Decomposition *part, int axis, int threads) {
  const double for_a_point = 0.49, for_a_cut = 22, for_a_peer = 660;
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

static Decomposition grid_for(const Problem *problem, Team team, const Exchange *exchange,
                              const int ranks[AXES]) {
  if (ranks[Y]) return decomposition_for(problem, ranks, 0);
  GridCost *cost = team.on_cpu && exchange == &pipeline_exchange ? pipeline_time : data_moved;
  return decomposition_cheapest(problem, team.ranks, cost, team.threads);
}

// A GPU has arithmetic to spare and must not wait, so it takes `interface`.
static const Exchange *default_exchange(const Problem *problem, Team team, const int ranks[AXES]) {
  if (!team.on_cpu) return &interface_exchange;
  const Decomposition piped = grid_for(problem, team, &pipeline_exchange, ranks),
                      joined = grid_for(problem, team, &interface_exchange, ranks);
  const bool pipeline_wins =
      pipeline_time(&piped, team.threads) < step_time(&joined, team.threads, interface_cut_time);
  return pipeline_wins ? &pipeline_exchange : &interface_exchange;
}

void exchange_choose(const Problem *problem, Team team, const Exchange **exchange,
                     int ranks[AXES]) {
  if (!*exchange) *exchange = default_exchange(problem, team, ranks);
  const Decomposition part = grid_for(problem, team, *exchange, ranks);
  memcpy(ranks, part.ranks, sizeof part.ranks);
}
