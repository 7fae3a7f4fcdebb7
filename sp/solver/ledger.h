// Time and bytes for each phase of the steps. One phase ends where the next begins, so together
// they cover the run. The back end notes the times, and they are read in batches: a GPU is not
// made to wait after each kernel.
#pragma once

#include "sp/kernels/backend.h"

typedef enum { COMPUTE, TRANSPOSE, EXCHANGE } PhaseKind;

enum { MOST_PHASES = 40, PHASE_NAME_SIZE = 24 };

typedef struct {
  char name[PHASE_NAME_SIZE];
  PhaseKind kind;
  double calls, seconds;
  double bytes;  // that it must read and write; for an exchange, that it sends to other ranks
  double flops;
} Phase;

typedef struct {
  Phase of[MOST_PHASES];
  int count;
} Phases;

// The back end has MARK_SLOTS slots for time stamps (marks). The last few are left for the estimate
// of the remaining time, in sp/run/progress.c.
enum { SPARE_SLOTS = 3, LEDGER_SLOTS = MARK_SLOTS - SPARE_SLOTS };

// One uninterrupted interval of time in one phase.
typedef struct {
  double start, seconds;  // by clock_seconds()
  int phase, step;
} Span;

// The first spans of a run. With room for fewer than LEDGER_SLOTS, it never waits for a GPU.
typedef struct {
  Span *spans;
  int room, count, timed;
  double start;    // when this rank left the barrier before the steps; the caller sets it
  int step;        // the one under way, likewise
  int first_lost;  // the step of the first span that found no room, or 0
} Timeline;

typedef struct {
  Phases phases;
  const Runtime *runtime;  // null outside the timed steps
  bool is_timing;
  bool is_branch;
  Timeline *timeline;  // optional
  Phase *current;
  Phase *begun_at[LEDGER_SLOTS];  // null for a mark that only ends a phase
  int marks;
  double first_mark_seconds;
} Ledger;

// The phases of all ranks together: mean seconds, and total bytes and flops.
typedef struct {
  Phases phases;
  double fastest[MOST_PHASES], slowest[MOST_PHASES];
} TeamPhases;

const char *phase_kind_name(PhaseKind kind);

// Zeroes the counts and keeps the names.
void ledger_start(Ledger *ledger, const Runtime *runtime, bool is_timing, Timeline *timeline);
// Entering the current phase again only adds bytes.
void ledger_enter(Ledger *ledger, const char *name, PhaseKind kind, double bytes);
void ledger_stop(Ledger *ledger);
// Reads the last marks. It comes after ledger_stop(), and need not be in the timed region.
void ledger_close(Ledger *ledger);

// Threads that go through phases at their own pace each keep a branch: a copy of the paused ledger.
// On resuming, the time that has passed is divided among the phases as the branches' sum is.
double ledger_pause(Ledger *ledger);  // returns the time
void ledger_branch(Ledger *copy);
void ledger_add_branch(Ledger *branch, Phases *sum);
void ledger_resume(Ledger *ledger, const Phases *sum, double paused_at);

// Adds rank `rank` of `ranks`, starting with rank 0. All ranks have the same list of phases.
void team_phases_add(TeamPhases *sum, const Phases *phases, int rank, int ranks);
