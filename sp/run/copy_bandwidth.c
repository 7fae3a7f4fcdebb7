// The ceiling that phases are set against. A low one would flatter them, so the best trial of the
// faster kind of copy counts. A small copy would stay in a cache, so it moves as much as the phase.
#include "common/simulation.h"
#include "sp/run/run.h"
#include "sp/run/stopwatch.h"

typedef void Copy(number *to, const number *from, size_t numbers);

// Copies the first half of each array over its second, until enough has moved. Returns the bytes.
static double copy_halves(const Solver *solver, Copy *copy, double bytes) {
  enum { WHOLE_LINES = 16 };
  const size_t wanted = (size_t)(bytes / 2 / sizeof(number)) + 1;
  size_t left = wanted;
  for (const Array *array = solver->arrays; array < solver->arrays + ARRAYS && left; array++) {
    size_t half = array->size / 2 / WHOLE_LINES * WHOLE_LINES, numbers = half < left ? half : left;
    if (numbers) copy(array->data + half, array->data, numbers);
    left -= numbers;
  }
  return 2. * sizeof(number) * (double)(wanted - left);
}

// A trial must dwarf the wait at its end, or it reads low. The short ones find how many copies that
// takes, from the slowest rank's time, which all ranks know.
static double best_trial(const Solver *solver, Copy *copy, double bytes) {
  // Simulated ranks take turns, so that the real time of a trial is the sum of theirs.
  const double least_seconds = IS_SIMULATED ? 0.01 / team_size() : 0.01, tiny_bytes = 1e6;
  double best = 0;
  long copies = 1;
  // On a tiny grid, four would take longer than the run.
  for (int long_trials = bytes < tiny_bytes ? 1 : 4; long_trials > 0;) {
    double start = start_together(solver), moved = 0;
    for (long n = 0; n < copies; n++) moved += copy_halves(solver, copy, bytes / team_size());
    const double seconds = slowest_rank(seconds_since(solver, start));
    best = fmax(best, team_sum(moved) / seconds);
    if (seconds >= least_seconds) {
      long_trials--;
    } else {
      copies = (long)ceil((double)copies * fmin(1.2 * least_seconds / seconds, 30));
    }
  }
  return best;
}

// `bytes` are those of all ranks.
static double best_bandwidth(const Solver *solver, double bytes) {
  Copy *const stream = solver->backend.kernels->stream;
  const double plain = best_trial(solver, solver->backend.runtime->copy, bytes);
  return stream ? fmax(plain, best_trial(solver, stream, bytes)) : plain;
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
  for (int n = 0; n < phases->count && run->options.timers; n++) {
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
