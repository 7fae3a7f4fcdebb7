// Faults for the tests to find. The linker's --wrap plants them, so the product has no hooks.
//
//   PLANTED_FAULT="step i j k component amount"  adds to one value after that step, on its rank
//   WRONG_WEIGHTS="work advection"               multiply these two weights along every axis
//   FAILING_RANK="rank step"                     that rank fails there; step 0 is the set-up
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "common/team.h"
#include "sp/run/run.h"

void __real_solver_set_up(Solver *solver);
void __real_solver_reset(Solver *solver);
void __real_solver_step(Solver *solver);
void __real_run_try_strategy(const Run *run);

static int step;
static bool is_in_trial;  // the faults are meant for the run itself

void __wrap_run_try_strategy(const Run *run) {
  is_in_trial = true;
  __real_run_try_strategy(run);
  is_in_trial = false;
  step = 0;
}

static bool read_numbers(const char *variable, double *numbers, int count) {
  char *text = is_in_trial ? NULL : getenv(variable);
  for (int n = 0; text && n < count; n++) numbers[n] = strtod(text, &text);
  return text != NULL;
}

static void fail_if_asked(void) {
  double when[2];
  if (read_numbers("FAILING_RANK", when, 2) && when[0] == team_rank() && when[1] == step) {
    fail(EXIT_MACHINE, "planted failure");
  }
}

static bool belongs_elsewhere(const Decomposition *part, const int at[AXES]) {
  for (int axis = Y; axis <= Z; axis++) {
    if (at[axis] < part->own.lo[axis] && has_neighbour(part, axis, -1)) return true;
    if (at[axis] >= part->own.hi[axis] && has_neighbour(part, axis, +1)) return true;
  }
  return false;
}

static void add_if_asked(Solver *solver) {
  double fault[6];
  number value;
  if (!read_numbers("PLANTED_FAULT", fault, 6) || fault[0] != step) return;
  int at[AXES] = {(int)fault[1] - 1, (int)fault[2] - 1, (int)fault[3] - 1};
  if (belongs_elsewhere(&solver->part, at)) return;
  number *target = solver->state.data + layout_offset(&solver->state.layout, (int)fault[4] - 1, at);
  const Runtime *runtime = solver->backend.runtime;
  runtime->copy(&value, target, 1);
  runtime->finish();
  value += fault[5];
  runtime->copy(target, &value, 1);
  runtime->finish();
}

static void scale_if_asked(Constants *constants) {
  double factors[2];
  if (!read_numbers("WRONG_WEIGHTS", factors, 2)) return;
  for (int axis = X; axis <= Z; axis++) {
    constants->stencil[axis].normal_work *= (number)factors[0];
    constants->band[axis].advection *= (number)factors[1];
  }
}

void __wrap_solver_set_up(Solver *solver) {
  scale_if_asked(&solver->constants);
  fail_if_asked();
  __real_solver_set_up(solver);
}

void __wrap_solver_reset(Solver *solver) {
  step = 0;
  __real_solver_reset(solver);
}

void __wrap_solver_step(Solver *solver) {
  step++;
  fail_if_asked();
  __real_solver_step(solver);
  add_if_asked(solver);
}
