#include "sp/run/tuning.h"

#include <string.h>

#include "common/fail.h"
#include "sp/run/stopwatch.h"

enum { MOST_ROUNDS = 5, MOST_TRIAL_STEPS = 20 };

// A trial should last much longer than the synchronisation at its end. No round is begun that would
// end past the budget.
static const double TRIAL_SECONDS = 0.02, BUDGET_SECONDS = 2;

static MethodSettings method_of(MethodSettings method, const Candidate *candidate) {
  method.variant = candidate->variant;
  method.tile = candidate->tile;
  method.exchange = exchange_at(candidate->exchange);
  return method;
}

static void add_forms(Tuning *tuning, const MethodSettings *method, int exchange,
                      const Backend *backend, const Decomposition *part) {
  const Strategy *strategy = method->strategy;
  const int largest = backend->largest_tile;
  const int smallest = strategy->uses_tile ? SMALLEST_TILE : largest;
  for (int n = 0; n == 0 || strategy_variant(strategy, backend, n); n++) {
    if (n && !strategy->variant_applies(backend, part, method->layout, n)) continue;
    for (int tile = largest; tile >= smallest && tuning->count < MOST_CANDIDATES; tile /= 2) {
      tuning->candidates[tuning->count++] = (Candidate){n, tile, exchange, NAN};
    }
  }
}

Tuning tuning_for(MethodSettings method, const Backend *backend, const Decomposition *part,
                  bool tries_exchanges) {
  Tuning tuning = {.seconds = NAN};
  int own = 0;
  while (exchange_at(own) != method.exchange) own++;
  add_forms(&tuning, &method, own, backend, part);
  if (!tries_exchanges) return tuning;
  for (int n = 0; exchange_at(n); n++) {
    if (n != own) add_forms(&tuning, &method, n, backend, part);
  }
  return tuning;
}

void tuning_plan(const Tuning *tuning, Solver *solver) {
  const MethodSettings method = solver->method;
  const Phases phases = solver->ledger.phases;
  KernelPath paths[AXES];
  memcpy(paths, solver->paths, sizeof paths);
  for (int n = 0; n < tuning->count; n++) {
    solver_switch(solver, method_of(method, &tuning->candidates[n]));
    solver_step(solver);
  }
  solver_switch(solver, method);
  solver->ledger.phases = phases;
  memcpy(solver->paths, paths, sizeof paths);
}

static double step_seconds(Solver *solver, int steps) {
  double start = start_together(solver);
  for (int step = 0; step < steps; step++) solver_step(solver);
  return team_max(seconds_since(solver, start)) / steps;
}

// The candidates take turns, so that a drift in the machine's speed affects them all alike. Returns
// the fastest so far.
static const Candidate *time_round(Tuning *tuning, Solver *solver, int steps) {
  const Candidate *fastest = tuning->candidates;
  solver_reset(solver);
  if (!tuning->steps) solver_step(solver);  // the first touch of the memory is no candidate's fault
  for (Candidate *own = tuning->candidates; own < tuning->candidates + tuning->count; own++) {
    solver_switch(solver, method_of(solver->method, own));
    own->step_seconds = fmin(own->step_seconds, step_seconds(solver, steps));
    if (own->step_seconds < fastest->step_seconds) fastest = own;
  }
  tuning->steps += steps;
  return fastest;
}

// Every decision rests on the slowest rank's times, which all ranks know.
MethodSettings tuning_choose(Tuning *tuning, Solver *solver) {
  const double start = clock_seconds();
  if (team_any(isnan(if_resolved(TRIAL_SECONDS)))) {
    fail(EXIT_MACHINE, "--tune needs a finer clock than this machine has");
  }
  solver_set_up(solver);
  for (int round = 1, steps = 1;; round++) {
    const double before = team_max(clock_seconds() - start);
    const Candidate *fastest = time_round(tuning, solver, steps);
    tuning->seconds = team_max(clock_seconds() - start);
    // Estimates the next round's time: this round's, with its resets of the fields, plus the time
    // of the added steps.
    double next_round = tuning->seconds - before;
    const int next_steps = (int)fmin(ceil(TRIAL_SECONDS / fastest->step_seconds), MOST_TRIAL_STEPS);
    for (int n = 0; n < tuning->count; n++) {
      next_round += (next_steps - steps) * tuning->candidates[n].step_seconds;
    }
    steps = next_steps;
    if (round == MOST_ROUNDS || tuning->seconds + next_round > BUDGET_SECONDS) {
      return method_of(solver->method, fastest);
    }
  }
}
