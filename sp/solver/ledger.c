#include "sp/solver/ledger.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/regions.h"

const char *phase_kind_name(PhaseKind kind) {
  static const char *const names[] = {"compute", "transpose", "exchange"};
  return names[kind];
}

void ledger_start(Ledger *ledger, const Runtime *runtime, bool is_timing, Timeline *timeline) {
  for (int n = 0; n < ledger->phases.count; n++) {
    Phase *phase = &ledger->phases.of[n];
    phase->calls = phase->seconds = phase->bytes = phase->flops = 0;
  }
  ledger->runtime = runtime;
  ledger->is_timing = is_timing;
  ledger->timeline = timeline;
  ledger->current = NULL;
  ledger->marks = 0;
}

static Phase *find_or_add(Phases *phases, const char *name, PhaseKind kind) {
  for (int n = 0; n < phases->count; n++) {
    if (strcmp(phases->of[n].name, name) == 0) return &phases->of[n];
  }
  if (phases->count == MOST_PHASES) fail(EXIT_MACHINE, "more than %d phases", MOST_PHASES);
  Phase *phase = &phases->of[phases->count++];
  *phase = (Phase){.kind = kind};
  snprintf(phase->name, sizeof phase->name, "%.*s", PHASE_NAME_SIZE - 1, name);
  return phase;
}

static void time_span(Timeline *timeline, double start, double seconds) {
  Span *span = &timeline->spans[timeline->timed++];
  span->start = start;
  span->seconds = seconds;
}

static void read_marks(Ledger *ledger) {
  Timeline *timeline = ledger->timeline;
  double start = ledger->first_mark_seconds;
  for (int slot = 0; slot + 1 < ledger->marks; slot++) {
    const double seconds = ledger->runtime->seconds_between(slot, slot + 1);
    ledger->begun_at[slot]->seconds += seconds;
    if (timeline && timeline->timed < timeline->count) time_span(timeline, start, seconds);
    start += seconds;
  }
  ledger->marks = 0;
}

static bool add_span(Timeline *timeline, int phase) {
  if (timeline->count == timeline->room) {
    if (!timeline->first_lost) timeline->first_lost = timeline->step;
    return false;
  }
  timeline->spans[timeline->count++] = (Span){.phase = phase, .step = timeline->step};
  return true;
}

static void switch_to(Ledger *ledger, Phase *phase) {
  const Phase *ended = ledger->current;
  ledger->current = phase;
  if (!ledger->runtime) return;
  if (!ledger->is_branch) {
    if (ended) region_end(ended->name);
    if (phase) region_begin(phase->name);
  }
  const bool is_traced =
      phase && ledger->timeline && add_span(ledger->timeline, (int)(phase - ledger->phases.of));
  const bool begins = phase && (ledger->is_timing || is_traced);
  const bool ends = ledger->marks && ledger->begun_at[ledger->marks - 1];
  if (begins && ledger->marks == LEDGER_SLOTS - 1) {
    ledger->runtime->mark(ledger->marks++, NULL);
    read_marks(ledger);
  }
  const int slot = begins || ends ? ledger->marks++ : -1;
  if (slot >= 0) ledger->begun_at[slot] = begins ? phase : NULL;
  const double host_seconds = ledger->runtime->mark(slot, phase ? phase->name : NULL);
  // A GPU gives only the times between marks, so the host's clock dates the first mark of each
  // batch. That is accurate, since the GPU has no work queued at that moment.
  if (slot == 0) ledger->first_mark_seconds = host_seconds;
}

void ledger_enter(Ledger *ledger, const char *name, PhaseKind kind, double bytes) {
  Phase *phase = find_or_add(&ledger->phases, name, kind);
  phase->bytes += bytes;
  if (phase == ledger->current) return;
  phase->calls++;
  switch_to(ledger, phase);
}

void ledger_stop(Ledger *ledger) { switch_to(ledger, NULL); }

void ledger_close(Ledger *ledger) {
  read_marks(ledger);
  ledger->runtime = NULL;
  ledger->timeline = NULL;
}

double ledger_pause(Ledger *ledger) {
  ledger_stop(ledger);
  read_marks(ledger);
  return clock_seconds();
}

void ledger_branch(Ledger *copy) {
  copy->phases.count = 0;
  copy->is_branch = true;
  ledger_start(copy, copy->runtime, copy->is_timing || copy->timeline, NULL);
}

static Phase *add_counts(Phases *phases, const Phase *more) {
  Phase *phase = find_or_add(phases, more->name, more->kind);
  phase->bytes += more->bytes;
  phase->flops += more->flops;
  return phase;
}

void ledger_add_branch(Ledger *branch, Phases *sum) {
  ledger_close(branch);
  for (const Phase *own = branch->phases.of; own < branch->phases.of + branch->phases.count;
       own++) {
    Phase *total = add_counts(sum, own);
    total->calls += own->calls;
    total->seconds += own->seconds;
  }
}

void ledger_resume(Ledger *ledger, const Phases *sum, double paused_at) {
  const double passed = clock_seconds() - paused_at;
  double of_branches = 0, start = paused_at;
  for (int n = 0; n < sum->count; n++) of_branches += sum->of[n].seconds;
  for (const Phase *own = sum->of; own < sum->of + sum->count; own++) {
    Phase *phase = add_counts(&ledger->phases, own);
    const double seconds = of_branches > 0 ? passed * own->seconds / of_branches : 0;
    phase->calls += own->calls;
    phase->seconds += seconds;
    Timeline *timeline = ledger->timeline;
    if (timeline && add_span(timeline, (int)(phase - ledger->phases.of))) {
      time_span(timeline, start, seconds);
    }
    start += seconds;
  }
}

void team_phases_add(TeamPhases *sum, const Phases *phases, int rank, int ranks) {
  if (rank == 0) sum->phases = *phases;
  for (int n = 0; n < phases->count; n++) {
    Phase *total = &sum->phases.of[n];
    double seconds = phases->of[n].seconds;
    total->seconds = (rank ? total->seconds : 0) + seconds / ranks;
    total->bytes = (rank ? total->bytes : 0) + phases->of[n].bytes;
    total->flops = (rank ? total->flops : 0) + phases->of[n].flops;
    sum->fastest[n] = rank ? fmin(sum->fastest[n], seconds) : seconds;
    sum->slowest[n] = rank ? fmax(sum->slowest[n], seconds) : seconds;
  }
}
