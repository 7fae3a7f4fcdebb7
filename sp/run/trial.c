// Compares a few steps of a tiny problem with the reference solver, for runs whose final norms
// would prove too little. Each rank has the whole problem to itself.
#include "common/fail.h"
#include "common/team.h"
#include "sp/run/run.h"

static Check trial(const Run *run, int steps, double dt) {
  const Problem tiny = {.grid = {13, 8, 9}, .steps = steps, .dt = dt};
  Solver *solver = solver_plan(&tiny, decomposition_for(&tiny, (int[]){1, 1, 1}, 0),
                               run->placement.backend, run->method);
  solver_set_up(solver);
  const Check check = check_against_reference(&tiny, solver);
  solver_free(solver);
  return check;
}

// Planning sees whether a strategy's jobs can run, but not whether they add up to a step.
void run_try_strategy(const Run *run) {
  const Check check = trial(run, 1, 0.01);
  if (!check.differs) return;
  fail(EXIT_BAD_INPUT,
       "strategy %s: a trial step gives %.9g where the reference solver has %.9g. It must solve "
       "each direction once, on the values just stored, and keep its work arrays apart",
       run->method.strategy->name, check.computed, check.expected);
}

// A wrong operator converges to the same solution as the right one, since the forcing is computed
// with it too. So it changes the final norms by less than single precision's rounding, while the
// first steps show the fault plainly.
bool run_fails_single_trial(const Run *run) {
  const double limit = 1.5e-5;  // ten times the rounding of these steps
  const Check check = trial(run, SINGLE_TRIAL_STEPS, 0.003);
  return team_any(check.differs || check.largest > limit);
}
