// All that is settled before any field is allocated.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/team.h"
#include "common/text.h"
#include "sp/blas/library.h"
#include "sp/build_info.h"
#include "sp/exchange/choice.h"
#include "sp/run/run.h"
#include "sp/solver/blocks.h"
#include "sp/solver/methods.h"
#include "sp/structs.h"

int run_ranks(const Run *run) {
  return run->options.rank_count ? run->options.rank_count : team_size();
}

const char *run_library(const Run *run) {
  const Backend *backend = &run->placement.backend;
  if (!backend->kernels) return NULL;
  for (int axis = X; axis <= Z; axis++) {
    const Route *route = run->method.strategy->routes[axis];
    if (route && route->calls_library && !is_cut(&run->part, axis)) {
      return library_for(backend->uses_host_memory)->version();
    }
  }
  return NULL;
}

const char *run_layout(const Run *run) {
  const Strategy *strategy = run->method.strategy;
  if (run->method.layout == OWN_LAYOUT) return run->placement.backend.own_layout;
  const bool takes_layout = strategy->layout == structs_layout || strategy->variant;
  return takes_layout ? resident_layout_name(run->method.layout) : NULL;
}

// Only a strategy with the back end's variants can have the back end's own layout.
static ResidentLayout choose_layout(const Run *run) {
  const Backend *backend = &run->placement.backend;
  const ResidentLayout asked = run->options.layout;
  if (asked != AUTO_LAYOUT) return asked;
  return run->method.strategy->variant && backend->own_layout ? OWN_LAYOUT : STRUCTS_LAYOUT;
}

const char *run_variant(const Run *run, int index) {
  const Variant *variant = strategy_variant(run->method.strategy, &run->placement.backend, index);
  return variant ? variant->name : NULL;
}

// If the requested variant would change nothing in this problem, the default is used, so that no
// record names a variant that did not run.
static int choose_variant(const Run *run) {
  const Strategy *strategy = run->method.strategy;
  const Backend *backend = &run->placement.backend;
  if (!*run->options.variant) return 0;
  int index = variant_named(run->options.variant, strategy, backend);
  return strategy->variant_applies(backend, &run->part, run->method.layout, index) ? index : 0;
}

const char *run_nccl(const Run *run) {
  const Carrier *carrier = carrier_at(run->method.carrier);
  return carrier && carrier->version ? carrier->version() : NULL;
}

const char *run_buffers(const Run *run) {
  if (run->placement.backend.uses_host_memory || run_ranks(run) == 1) return NULL;
  if (run->method.carrier != MPI_CARRIER) return NULL;
  return run->method.stages_messages ? "stage" : "direct";
}

static void require_workable_ranks(const Run *run) {
  const Options *options = &run->options;
  if (options->action == RUN && run_ranks(run) != team_size()) {
    char given[32];
    snprintf(given, sizeof given, "%d", options->rank_count);
    if (options->ranks[Y]) {
      snprintf(given, sizeof given, "%dx%d", options->ranks[Y], options->ranks[Z]);
    }
    fail(EXIT_BAD_INPUT,
         "--ranks %s needs %d ranks and this run has %d; use mpirun -n %d, or --dry-run", given,
         run_ranks(run), team_size(), run_ranks(run));
  }
  decomposition_require_fit(&options->problem, run_ranks(run), options->ranks);
}

// Chooses the exchange and the grid of ranks, unless the user has given them.
static const Exchange *choose_exchange(Run *run) {
  Options *options = &run->options;
  const Exchange *exchange = options->exchange < 0 ? NULL : exchange_at(options->exchange);
  const Workers workers = {run_ranks(run), max_int(run->placement.places[0].threads, 1),
                           run->placement.backend.uses_host_memory};
  exchange_choose(&options->problem, workers, &exchange, options->ranks);
  return exchange;
}

static void list_candidates(Run *run, bool tries_exchanges) {
  run->tuning = tuning_for(run->method, &run->placement.backend, &run->part, tries_exchanges);
  team_broadcast(&run->tuning, sizeof run->tuning);  // the ranks' GPUs may differ
}

// Past this, sizes would overflow before they could be compared with the memory.
static void refuse_absurd_grid(const Problem *problem) {
  enum { MOST_NUMBERS_A_POINT = 64, MOST_PADDING = 36 };  // that any array holds, or phase moves
  const int *grid = problem->grid;
  const double padded = (grid[X] + 1. * MOST_PADDING) * (grid[Y] + 4.) * (grid[Z] + 4.);
  if (padded * MOST_NUMBERS_A_POINT > (double)PTRDIFF_MAX && sizeof(size_t) < 8) {
    fail(EXIT_MACHINE, "this grid is too large for a 32-bit program; build for 64 bits");
  }
  if (problem_points(problem) < 1e15) return;
  fail(EXIT_MACHINE, "this run needs more than %s of memory, and %s is available",
       bytes_text(problem_points(problem) * 3 * COMPONENTS * sizeof(number)).text,
       bytes_text(machine_free_memory()).text);
}

// One rank sends nothing, so it needs no carrier.
static CarrierName choose_carrier(const Run *run) {
  if (run->options.carrier == MPI_CARRIER) return MPI_CARRIER;
  if (run->placement.backend.uses_host_memory) {
    fail(run->options.backend == CPU_BACKEND ? EXIT_BAD_INPUT : EXIT_MACHINE,
         "--messages nccl works between GPUs, and the back end is cpu (%s)", run->placement.reason);
  }
  if (*build_info.hipcc) {
    fail(EXIT_MACHINE, "--messages nccl needs NVIDIA's GPUs, and this binary was built for HIP");
  }
  if (run->options.action == RUN && !carrier_at(NCCL_CARRIER)) {
    fail(EXIT_MACHINE, "--messages nccl: this binary was built without NCCL; rebuild with NCCL=1");
  }
  return run_ranks(run) > 1 ? NCCL_CARRIER : MPI_CARRIER;
}

void run_plan(Run *run, const Options *options) {
  run->options = *options;
  refuse_absurd_grid(&options->problem);
  require_workable_ranks(run);
  run->placement = placement_choose(options);
  const Exchange *exchange = choose_exchange(run);
  const CarrierName carrier = choose_carrier(run);
  run->method = (Method){.strategy = strategy_named(options->strategy, "--transpose"),
                         .exchange = exchange,
                         .tile = options_tile(options, run->placement.backend.largest_tile),
                         .stages_messages = !run->placement.backend.uses_host_memory &&
                                            !options->direct_buffers && carrier == MPI_CARRIER,
                         .carrier = carrier,
                         .threads = run->placement.places[0].threads};
  run->method.layout = choose_layout(run);
  run->part =
      decomposition_for(&options->problem, run->options.ranks, team_rank() % run_ranks(run));
  run->method.block = block_planes(&run->placement.backend, &run->part, options->block);
  team_broadcast(&run->method.block, sizeof run->method.block);  // the record has one for all ranks
  run->method.variant = choose_variant(run);
  if (options->tune) list_candidates(run, options->exchange < 0 && run_ranks(run) > 1);
}

static Solver *plan_for_all_candidates(const Run *run, Decomposition part) {
  Solver *solver = solver_plan(&run->options.problem, part, run->placement.backend, run->method);
  tuning_plan(&run->tuning, solver);
  return solver;
}

static void note_memory(Run *run, double bytes, double staging_bytes) {
  run->memory_bytes = fmax(run->memory_bytes, bytes);
  run->staging_bytes = fmax(run->staging_bytes, staging_bytes);
}

void run_plan_all_ranks(Run *run) {
  const Problem *problem = &run->options.problem;
  for (int rank = 0; rank < run_ranks(run); rank++) {
    Decomposition part = decomposition_for(problem, run->options.ranks, rank);
    Solver *solver = plan_for_all_candidates(run, part);
    if (rank == 0) memcpy(run->paths, solver->paths, sizeof run->paths);
    note_memory(run, solver_bytes(solver), solver_staging_bytes(solver));
    team_phases_add(&run->phases, &solver->ledger.phases, rank, run_ranks(run));
    solver_free(solver);
  }
}

static MemoryNeed memory_need(const Run *run, const Solver *solver) {
  const double fields = solver_bytes(solver);
  const double gpu = run->placement.backend.uses_host_memory ? 0 : fields;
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
  list_candidates(run, false);
  return plan_for_all_candidates(run, run->part);
}

Solver *run_admit(Run *run) {
  Solver *solver = plan_what_fits(run);
  memcpy(run->paths, solver->paths, sizeof run->paths);
  struct {
    double fields, staging;
  } own = {solver_bytes(solver), solver_staging_bytes(solver)},
    *all = team_gather(&own, sizeof own);
  for (int rank = 0; rank < team_size(); rank++) {
    note_memory(run, all[rank].fields, all[rank].staging);
  }
  free(all);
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
