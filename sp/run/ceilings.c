// Measures the ceilings that the phases are compared with: the copy bandwidth and the arithmetic
// peak. A ceiling that reads low would flatter the phases, so the best trial counts, and the faster
// of an ordinary and a non-temporal copy. Each copy moves as many bytes as its phase does, since a
// smaller one would stay in a cache.
#include "common/simulation.h"
#include "sp/run/run.h"
#include "sp/run/stopwatch.h"

typedef void Copy(number *to, const number *from, size_t numbers);

typedef struct {
  Copy *copy;
  double bytes;  // of this rank
} Copying;

// Copies the first half of each array over its second, until enough has moved. Returns the bytes.
static double copy_halves(const Solver *solver, const Copying *copying) {
  enum { WHOLE_LINES = 16 };
  const size_t wanted = (size_t)(copying->bytes / 2 / sizeof(number)) + 1;
  size_t left = wanted;
  for (const Array *array = solver->arrays; array < solver->arrays + ARRAYS && left; array++) {
    size_t half = array->size / 2 / WHOLE_LINES * WHOLE_LINES, numbers = half < left ? half : left;
    if (numbers) copying->copy(array->data + half, array->data, numbers);
    left -= numbers;
  }
  return 2. * sizeof(number) * (double)(wanted - left);
}

static double copy_often(const Solver *solver, const void *copying, long copies) {
  double moved = 0;
  for (long n = 0; n < copies; n++) moved += copy_halves(solver, copying);
  return moved;
}

static double multiply_add(const Solver *solver, const void *unused, long rounds) {
  (void)unused;
  return solver->backend.kernels->multiply_add(rounds);
}

// Does its work so many times, and returns the bytes or operations.
typedef double Work(const Solver *solver, const void *details, long times);

enum { TRIALS = 4 };

// Simulated ranks take turns, so that the real time of a trial is the sum of theirs.
static double least_trial_seconds(void) { return IS_SIMULATED ? 0.01 / team_size() : 0.01; }

// A clock that is too coarse for such a trial leaves the ceilings unknown.
static bool can_time_trials(void) { return !team_any(isnan(if_resolved(least_trial_seconds()))); }

// A trial must last much longer than the synchronisation at its end, or its rate reads low. So the
// work grows until a trial is long enough. All ranks use the slowest rank's time, and so they all
// decide alike.
static double best_rate(const Solver *solver, Work *work, const void *details, long times,
                        int long_trials) {
  const double least_seconds = least_trial_seconds();
  double best = 0;
  while (long_trials > 0) {
    const double start = start_together(solver), done = work(solver, details, times);
    const double seconds = team_max(seconds_since(solver, start));
    best = fmax(best, team_sum(done) / if_resolved(seconds));
    if (seconds >= least_seconds) {
      long_trials--;
    } else {
      times = (long)ceil((double)times * fmin(1.2 * least_seconds / seconds, 30));
    }
  }
  return best;
}

// `bytes` are those of all ranks.
static double best_bandwidth(const Solver *solver, double bytes) {
  if (!can_time_trials()) return NAN;
  const int trials = bytes < 1e6 ? 1 : TRIALS;  // more would outlast a run on a tiny grid
  const Copying plain = {solver->backend.runtime->copy, bytes / team_size()},
                streaming = {solver->backend.kernels->stream, plain.bytes};
  const double best = best_rate(solver, copy_often, &plain, 1, trials);
  return streaming.copy ? fmax(best, best_rate(solver, copy_often, &streaming, 1, trials)) : best;
}

// On a busy machine, even a tiny trial could pass as long enough, just by waiting for a core. So
// the first trial is already large: it has as many operations as the time steps did in eight times
// a trial's least duration.
double run_measure_peak(const Run *run, const Solver *solver) {
  if (!can_time_trials()) return NAN;
  const Phases *phases = &run->phases.phases;
  double flops = 0;
  for (int n = 0; n < phases->count; n++) flops += phases->of[n].flops;
  const double first = 8 * least_trial_seconds() * flops / fmax(run->phase_seconds, clock_tick());
  const double a_round = team_sum(multiply_add(solver, NULL, 1));
  return best_rate(solver, multiply_add, NULL, (long)fmax(first / a_round, 1), TRIALS);
}

void run_measure_copies(Run *run, Solver *solver) {
  const Phases *phases = &run->phases.phases;
  const double steps = max_int(run->options.problem.steps, 1);
  double largest = 0;
  for (int n = 0; n < phases->count; n++) largest = fmax(largest, phases->of[n].bytes);
  // Without steps no phase has bytes, and one field stands in.
  run->copy_bandwidth = best_bandwidth(
      solver, largest ? largest / steps
                      : sizeof(number[2 * COMPONENTS]) * (double)box_points(run->part.whole));
  if (!run->options.timers) return;
  for (int n = 0; n < phases->count; n++) {
    const double bytes = phases->of[n].bytes;
    double *bandwidth = &run->copy_bandwidths[n];
    if (phases->of[n].kind == EXCHANGE) continue;
    if (bytes == largest || bytes == 0) *bandwidth = run->copy_bandwidth;
    for (int earlier = 0; earlier < n && !*bandwidth; earlier++) {
      if (phases->of[earlier].bytes == bytes) *bandwidth = run->copy_bandwidths[earlier];
    }
    if (!*bandwidth) *bandwidth = best_bandwidth(solver, bytes / steps);
  }
}
