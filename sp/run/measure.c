// The timed steps, and what is measured around them.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/regions.h"
#include "common/team.h"
#include "common/text.h"
#include "sp/run/progress.h"
#include "sp/run/run.h"
#include "sp/run/stopwatch.h"

// NPB's timed region, progress lines included. Returns this rank's time.
static double timed_steps(Solver *solver, Meter *meter, Progress *progress, Timeline *timeline) {
  if (regions_are_heard()) {
    start_together(solver);  // so that the region holds nothing of the set-up
    region_begin("steps");
  }
  const double start = timeline->start = start_together(solver);
  for (int step = 1; step <= progress->steps; step++) {
    timeline->step = step;
    progress_begin_step(progress, &solver->ledger, step);
    solver_step(solver);
    meter_follow(meter);
  }
  ledger_stop(&solver->ledger);
  const double seconds = seconds_since(solver, start);
  region_end("steps");
  return seconds;
}

static void measure_repetition(Run *run, Solver *solver, Meter *meter, GpuState *gpu, int n) {
  const Options *options = &run->options;
  const CpuSet *cpus = &run->placement.own.cpus;
  const bool is_traced = options->has_trace && n == 0;
  Timeline timeline = is_traced ? trace_timeline(&solver->backend) : (Timeline){0};
  Progress progress = progress_for(options->problem.steps, options->repeats - 1 - n);
  ledger_start(&solver->ledger, solver->backend.runtime, options->timers,
               timeline.room ? &timeline : NULL);
  load_start(cpus);
  meter_start(meter, solver);
  run->seconds[n] = team_max(timed_steps(solver, meter, &progress, &timeline));
  run->joules[n] = meter_stop(meter, run->seconds[n]);
  run->loads[n] = load_stop(cpus, run->seconds[n]);
  gpu_sample(gpu);
  progress_end(&progress);
  ledger_close(&solver->ledger);
  if (is_traced) run->trace = trace_collect(&timeline);
}

// Repetitions that are too short for the counters get the mean power over all of them together.
static void share_out_energy(Run *run, Meter *over_all, double seconds) {
  EnergyScope *scope = &run->energy_scope;
  double timed = 0, longest = 0;
  for (int n = 0; n < run->options.repeats; n++) {
    timed += run->seconds[n];
    longest = fmax(longest, run->seconds[n]);
  }
  if (longest >= scope->least_seconds || timed < scope->least_seconds) return;
  scope->busy_share = timed / seconds;
  const double watts = meter_stop(over_all, seconds) / seconds;
  if (scope->busy_share < LEAST_BUSY_SHARE) return;
  for (int n = 0; n < run->options.repeats; n++) run->joules[n] = watts * run->seconds[n];
  append(scope->text, sizeof scope->text, ", at the mean power of all repetitions");
}

static void verify_repetition(Run *run, Solver *solver, bool is_first) {
  double start = clock_seconds();
  Norms norms = solver_norms(solver);
  const bool is_known_wrong = run->check.differs || run->fails_single_trial;
  Verdict verdict = is_known_wrong ? UNSUCCESSFUL : verify(&run->options.problem, &norms);
  if (is_first || verdict > run->verdict) {
    run->verdict = verdict;
    run->norms = norms;
  }
  run->verify_seconds += clock_seconds() - start;
}

static int by_size(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static double sort_for_median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, by_size);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Returns the repetition at the median, or the slower of the two beside it.
static int summarise_times(Run *run) {
  int count = run->options.repeats, middle = 0;
  double sorted[MOST_REPEATS];
  memcpy(sorted, run->seconds, sizeof sorted);
  run->median = sort_for_median(sorted, count);
  run->fastest = sorted[0];
  run->slowest = sorted[count - 1];
  run->phase_seconds = sorted[count / 2];
  while (run->seconds[middle] != run->phase_seconds) middle++;
  return middle;
}

static void gather_phases(Run *run, const Phases *own) {
  Phases *all = team_gather_to_first(own, sizeof *own);
  if (all) {
    for (int rank = 0; rank < team_size(); rank++) {
      team_phases_add(&run->phases, &all[rank], rank, team_size());
    }
  }
  free(all);
  team_broadcast(&run->phases, sizeof run->phases);
}

void run_measure(Run *run, Solver *solver, double start_seconds) {
  const Options *options = &run->options;
  const char *gpu_id = run->placement.own.device.gpu_id;
  if (*gpu_id) gpu_watch(gpu_id);
  Meter *meter = meter_open(&run->placement.own.device, &run->energy_scope);
  Meter *over_all = meter_open(&run->placement.own.device, &(EnergyScope){0});
  solver_set_up(solver);
  solver_reset(solver);
  solver_step(solver);  // NPB's warm-up
  solver_reset(solver);
  run->setup_seconds = team_max(seconds_since(solver, start_seconds));
  run->fails_single_trial = IS_SINGLE && run_fails_single_trial(run);
  if (options->check) run->check = check_against_reference(&options->problem, solver);

  Phases *phases = allocate_or_fail((size_t)options->repeats, sizeof *phases);
  GpuState gpu_state = {0};
  if (options->check) solver_reset(solver);
  meter_start(over_all, solver);
  const double first_start = clock_seconds();
  for (int n = 0; n < options->repeats; n++) {
    if (n) solver_reset(solver);
    measure_repetition(run, solver, meter, &gpu_state, n);
    meter_follow(over_all);
    phases[n] = solver->ledger.phases;
    verify_repetition(run, solver, n == 0);
  }
  share_out_energy(run, over_all, team_max(seconds_since(solver, first_start)));
  free(over_all);
  free(meter);
  const Carrier *carrier = carrier_at(run->method.carrier);
  if (carrier->close) carrier->close();
  gather_phases(run, &phases[summarise_times(run)]);
  free(phases);
  placement_share_gpu_state(&run->placement, gpu_state);
  if (options->timers || options->has_json) run_measure_copies(run, solver);
  if (options->timers) run->peak_flops = run_measure_peak(run, solver);
}

double run_mops(const Run *run) {
  return run->verdict == UNSUCCESSFUL
             ? NAN
             : problem_mops(&run->options.problem, if_resolved(run->median));
}

double run_joules(const Run *run) {
  double sorted[MOST_REPEATS];
  int count = 0;
  for (int n = 0; n < run->options.repeats; n++) {
    if (!isnan(run->joules[n])) sorted[count++] = run->joules[n];
  }
  return count ? sort_for_median(sorted, count) : NAN;
}
