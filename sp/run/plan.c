// Turns the options into the back end, the method and the grid of ranks.
#include <stdint.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/team.h"
#include "common/text.h"
#include "sp/build_info.h"
#include "sp/exchange/choice.h"
#include "sp/run/run.h"
#include "sp/solver/blocks.h"

// Only a strategy with the back end's variants can have the back end's own layout.
static ResidentLayout choose_layout(const Run *run) {
  const Backend *backend = &run->placement.backend;
  const ResidentLayout asked = run->options.layout;
  if (asked != AUTO_LAYOUT) return asked;
  return run->method.strategy->variant_applies && backend->own_layout ? OWN_LAYOUT : STRUCTS_LAYOUT;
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
                           !placement_is_on_gpu(&run->placement)};
  exchange_choose(&options->problem, workers, &exchange, options->ranks);
  return exchange;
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
  if (!placement_is_on_gpu(&run->placement)) {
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
  run->method =
      (MethodSettings){.strategy = strategy_named(options->strategy, "--transpose"),
                       .exchange = exchange,
                       .tile = options_tile(options, run->placement.backend.largest_tile),
                       .stages_messages = placement_is_on_gpu(&run->placement) &&
                                          !options->direct_buffers && carrier == MPI_CARRIER,
                       .carrier = carrier,
                       .threads = run->placement.places[0].threads};
  run->method.layout = choose_layout(run);
  run->part =
      decomposition_for(&options->problem, run->options.ranks, team_rank() % run_ranks(run));
  run->method.block = block_planes(&run->placement.backend, &run->part, options->block);
  team_broadcast(&run->method.block, sizeof run->method.block);  // the record has one for all ranks
  run->method.variant = choose_variant(run);
  if (options->tune) run_list_candidates(run, options->exchange < 0 && run_ranks(run) > 1);
}
