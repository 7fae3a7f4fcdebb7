// Plans the solver of a run, and admits it if its memory is there.
#include <math.h>
#include <string.h>

#include "sp/run/run.h"

void run_list_candidates(Run *run, bool tries_exchanges) {
  run->tuning = tuning_for(run->method, &run->placement.backend, &run->part, tries_exchanges);
  team_broadcast(&run->tuning, sizeof run->tuning);  // the ranks' GPUs may differ
}

static Solver *plan_for_all_candidates(const Run *run, Decomposition part) {
  Solver *solver = solver_plan(&run->options.problem, part, run->placement.backend, run->method);
  tuning_plan(&run->tuning, solver);
  return solver;
}

void run_plan_all_ranks(Run *run) {
  const Problem *problem = &run->options.problem;
  for (int rank = 0; rank < run_ranks(run); rank++) {
    Decomposition part = decomposition_for(problem, run->options.ranks, rank);
    Solver *solver = plan_for_all_candidates(run, part);
    if (rank == 0) memcpy(run->paths, solver->paths, sizeof run->paths);
    run->memory_bytes = fmax(run->memory_bytes, solver_bytes(solver));
    run->staging_bytes = fmax(run->staging_bytes, solver_staging_bytes(solver));
    team_phases_add(&run->phases, &solver->ledger.phases, rank, run_ranks(run));
    solver_free(solver);
  }
}

static MemoryNeed memory_need(const Run *run, const Solver *solver) {
  const double fields = solver_bytes(solver);
  const double gpu = placement_is_on_gpu(&run->placement) ? fields : 0;
  const double check = run->options.check ? check_bytes(&run->options.problem, solver) : 0;
  return (MemoryNeed){.host = fields - gpu + solver_staging_bytes(solver) + check, .gpu = gpu};
}

// One exchange may need far more memory than another. If there is not enough for all of them,
// --tune keeps to the default exchange, so that the run can still go ahead.
static Solver *plan_what_fits(Run *run) {
  Solver *solver = plan_for_all_candidates(run, run->part);
  if (!tuning_tries_exchanges(&run->tuning) ||
      placement_has_memory(&run->placement, memory_need(run, solver))) {
    return solver;
  }
  solver_free(solver);
  run_list_candidates(run, false);
  return plan_for_all_candidates(run, run->part);
}

Solver *run_admit(Run *run) {
  Solver *solver = plan_what_fits(run);
  memcpy(run->paths, solver->paths, sizeof run->paths);
  run->memory_bytes = team_max(solver_bytes(solver));
  run->staging_bytes = team_max(solver_staging_bytes(solver));
  placement_require_memory(&run->placement, memory_need(run, solver));
  run_try_strategy(run);
  const Carrier *carrier = carrier_at(run->method.carrier);
  if (carrier->open) carrier->open(run->placement.gpu_sharing);
  return solver;
}

// The solver of the trials is replaced by a new one, so the trials leave no trace in the timed run.
Solver *run_tune(Run *run, Solver *solver) {
  run->method = tuning_choose(&run->tuning, solver);
  solver_free(solver);
  run_try_strategy(run);  // a strategy may be wrong with only some tile sizes
  solver = solver_plan(&run->options.problem, run->part, run->placement.backend, run->method);
  memcpy(run->paths, solver->paths, sizeof run->paths);
  return solver;
}
