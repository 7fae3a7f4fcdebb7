// The timelines of the first ranks, on one time axis. Their size has a bound for any run.
#pragma once

#include "sp/solver/ledger.h"

typedef struct {
  int ranks, room;
  Span *spans;      // `room` for each rank, from 0 s at the start. Those not used have step 0
  int whole_steps;  // the steps that are complete on all these ranks; -1 if nothing was lost
} Trace;

// Returns an empty timeline for this rank. Its `room` is 0 if the trace leaves the rank out.
Timeline trace_timeline(const Backend *backend);

// All ranks call this together. It frees the timeline. Only rank 0 gets the spans.
Trace trace_collect(Timeline *timeline);
