// A run from its plan to its results: all that the report and the record tell.
#pragma once

#include "sp/run/energy.h"
#include "sp/run/load.h"
#include "sp/run/placement.h"
#include "sp/run/trace.h"
#include "sp/run/tuning.h"
#include "verify/check.h"
#include "verify/verifier.h"

typedef struct {
  Options options;
  Placement placement;
  MethodSettings method;
  Decomposition part;
  Tuning tuning;
  KernelPath paths[AXES];              // of the first rank, which has the longest pieces
  double memory_bytes, staging_bytes;  // of the rank that needs most
  // In a dry run, these are the phases of one step. With timers, they are those of the repetition
  // with the median time.
  TeamPhases phases;

  double setup_seconds, verify_seconds;
  double seconds[MOST_REPEATS];
  Load loads[MOST_REPEATS];
  double joules[MOST_REPEATS];  // NaN where unknown
  EnergyScope energy_scope;
  Trace trace;
  double fastest, median, slowest;
  double phase_seconds;  // the time of the repetition that `phases` describes
  // The bandwidth of a plain copy on all ranks together, in bytes read and written a second. The
  // first is for a copy that moves as many bytes as the largest phase does in a step. With timers,
  // the array has the same figure for each phase's own bytes.
  double copy_bandwidth, copy_bandwidths[MOST_PHASES];
  double peak_flops;  // a second, on all ranks together; with timers
  Norms norms;        // of the first repetition with the worst verdict
  Verdict verdict;
  Check check;
  bool fails_single_trial;
} Run;

enum { SINGLE_TRIAL_STEPS = 3 };

// All ranks call these together.
void run_plan(Run *run, const Options *options);
void run_list_candidates(Run *run, bool tries_exchanges);  // for --tune
void run_plan_all_ranks(Run *run);
Solver *run_admit(Run *run);                 // fails unless the memory is there
Solver *run_tune(Run *run, Solver *solver);  // replaces it by a new one, with the fastest method
void run_try_strategy(const Run *run);
bool run_fails_single_trial(const Run *run);
void run_measure(Run *run, Solver *solver, double start_seconds);
void run_measure_copies(Run *run, Solver *solver);  // overwrites the solver's arrays
double run_measure_peak(const Run *run, const Solver *solver);

int run_ranks(const Run *run);
const char *run_variant(const Run *run, int index);  // its name; null if the strategy has none
const char *run_layout(const Run *run);   // its name; null if the strategy has a layout of its own
const char *run_library(const Run *run);  // the BLAS's version, or null if the run calls none
const char *run_nccl(const Run *run);     // NCCL's version, likewise
const char *run_buffers(const Run *run);  // "stage" or "direct"; null unless MPI joins GPUs
double run_mops(const Run *run);          // NaN if there is no rate to report
double run_joules(const Run *run);        // the median of those known, or NaN

// For rank 0 alone: the share of the timed steps for which other work kept a thread from its core.
// It is 0 if that is too little to matter, or if the run's own threads may be the cause.
double run_contention(const Run *run);
