// --tune: times a strategy's variants and tiles, and the exchanges, on the run's own problem.
#pragma once

#include "sp/solver/step.h"

enum { MOST_CANDIDATES = 32 };

typedef struct {
  int variant, tile;
  int exchange;         // its place in the table, since ranks send each other the candidates
  double step_seconds;  // of its fastest trial, on the slowest rank; NaN until it is timed
} Candidate;

typedef struct {
  Candidate candidates[MOST_CANDIDATES];  // the default first, so that it wins a tie
  int count;                              // 0 without --tune
  int steps;                              // that each candidate was timed for
  double seconds;
} Tuning;

// The candidates all have the method's exchange, unless it `tries_exchanges`.
Tuning tuning_for(MethodSettings method, const Backend *backend, const Decomposition *part,
                  bool tries_exchanges);

static inline bool tuning_tries_exchanges(const Tuning *tuning) {
  return tuning->count &&
         tuning->candidates[0].exchange != tuning->candidates[tuning->count - 1].exchange;
}

// Makes the plan's arrays long enough for every candidate.
void tuning_plan(const Tuning *tuning, Solver *solver);

// All ranks call this together, and get the same answer. The solver's fields are overwritten, so
// free it afterwards.
MethodSettings tuning_choose(Tuning *tuning, Solver *solver);
