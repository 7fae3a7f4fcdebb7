#include "sp/run/trace.h"

#include <math.h>
#include <string.h>

#include "common/fail.h"
#include "common/simulation.h"
#include "common/team.h"

enum { MOST_TRACED_RANKS = 256, MOST_SPANS = 1 << 18, MOST_SPANS_A_RANK = 1 << 14 };

static int traced_ranks(void) { return min_int(team_size(), MOST_TRACED_RANKS); }

Timeline trace_timeline(const Backend *backend) {
  if (team_rank() >= traced_ranks()) return (Timeline){0};
  // A GPU's trace ends before the ledger's slots run out, since reusing them would mean waiting for
  // the GPU.
  const int most = backend->times_later ? LEDGER_SLOTS - 1 : MOST_SPANS_A_RANK;
  const int room = min_int(most, MOST_SPANS / traced_ranks());
  return (Timeline){.spans = allocate_or_fail((size_t)room, sizeof(Span)), .room = room};
}

typedef struct {
  double start;
  int clock, first_lost;
} Summary;

// Returns the time that counts as zero. For ranks that share a clock, it is the earliest start
// among them. Different nodes' clocks are aligned only by the barrier before the steps.
static double origin(const Summary *all, Summary own) {
  double earliest = own.start;
  for (int rank = 0; rank < team_size(); rank++) {
    if (all[rank].clock == own.clock) earliest = fmin(earliest, all[rank].start);
  }
  return earliest;
}

static int whole_steps(const Summary *all) {
  int first_lost = 0;
  for (int rank = 0; rank < team_size(); rank++) {
    const int step = all[rank].first_lost;
    if (step && (!first_lost || step < first_lost)) first_lost = step;
  }
  return first_lost - 1;
}

// A gather would need room for the ranks that are left out, too.
static void pass_spans(int peer, bool is_sent, Span *spans, int room) {
  const size_t numbers = (size_t)room * sizeof *spans / sizeof(number);
  team_start_messages(&(Message){peer, is_sent, (number *)spans, numbers}, 1);
  team_finish_messages();
}

Trace trace_collect(Timeline *timeline) {
  const Summary own = {timeline->start, IS_SIMULATED ? 0 : team_node(), timeline->first_lost};
  Summary *all = team_gather(&own, sizeof own);
  const double zero = origin(all, own);
  const int room = timeline->room;
  Trace trace = {.ranks = traced_ranks(), .room = room, .whole_steps = whole_steps(all)};
  free(all);
  for (int n = 0; n < timeline->count; n++) timeline->spans[n].start -= zero;
  if (team_rank() == 0) {
    trace.spans = allocate_or_fail((size_t)trace.ranks * (size_t)room, sizeof(Span));
    memcpy(trace.spans, timeline->spans, (size_t)room * sizeof(Span));
    for (int rank = 1; rank < trace.ranks; rank++) {
      pass_spans(rank, false, trace.spans + (ptrdiff_t)rank * room, room);
    }
  } else if (room) {
    pass_spans(0, true, timeline->spans, room);
  }
  free(timeline->spans);
  return trace;
}
