#include "sp/report/report.h"

#include <math.h>

#include "common/atomic_file.h"
#include "common/simulation.h"
#include "common/team.h"
#include "common/text.h"

static int whole_steps(const Run *run) {
  return run->trace.whole_steps < 0 ? run->options.problem.steps : run->trace.whole_steps;
}

static void describe(const Run *run, char *text, size_t size) {
  const int steps = run->options.problem.steps, whole = whole_steps(run), ranks = run->trace.ranks;
  if (whole == steps) append(text, size, "%d step%s", steps, plural(steps));
  if (whole < steps && whole) append(text, size, "the first %d of %d steps", whole, steps);
  if (whole < steps && !whole) append(text, size, "a part of step 1 of %d", steps);
  if (ranks == team_size()) append(text, size, " on %d rank%s", ranks, plural(ranks));
  if (ranks < team_size()) append(text, size, " on the first %d of %d ranks", ranks, team_size());
  if (run->options.repeats > 1) append(text, size, ", in the first repetition");
  if (whole < steps || ranks < team_size()) append(text, size, "; the rest is left out");
}

static void put_label(Json *json, const Run *run, int rank) {
  const Place *place = &run->placement.places[rank];
  char name[sizeof place->host + 48];
  snprintf(name, sizeof name, "%s%srank %d on %s", IS_SIMULATED ? "SIMULATED " : "",
           place->device.is_emulated ? "EMULATED " : "", rank, place->host);
  json_open(json, NULL, '{');
  json_string(json, "name", "thread_name");
  json_string(json, "ph", "M");
  json_number(json, "pid", 1);
  json_number(json, "tid", rank + 1);
  json_open(json, "args", '{');
  json_string(json, "name", name);
  json_close(json, '}');
  json_close(json, '}');
}

// A rank is a thread, counted from 1 because Perfetto takes 0 for Linux's idle task. The format's
// unit is the microsecond. Viewers drop spans that overlap, so their ends are rounded first.
static void put_spans(Json *json, const Run *run, int rank) {
  const Trace *trace = &run->trace;
  const Span *spans = trace->spans + (ptrdiff_t)rank * trace->room;
  const int last_step = max_int(whole_steps(run), 1);
  double end_ns = 0;
  for (const Span *span = spans; span < spans + trace->room; span++) {
    if (!span->step || span->step > last_step) break;
    const Phase *phase = &run->phases.phases.of[span->phase];
    const double start_ns = fmax(round(1e9 * span->start), end_ns);
    end_ns = fmax(round(1e9 * (span->start + span->seconds)), start_ns);
    Json line = {.file = json->file};  // at depth 0 it breaks no lines
    json_literal(json, NULL, "{");
    json_string(&line, "name", phase->name);
    fprintf(json->file,
            ", \"cat\": \"%s\", \"ph\": \"X\", \"pid\": 1, \"tid\": %d, \"ts\": %.3f, "
            "\"dur\": %.3f, \"args\": {\"step\": %d}}",
            phase_kind_name(phase->kind), rank + 1, 1e-3 * start_ns, 1e-3 * (end_ns - start_ns),
            span->step);
  }
}

void trace_write(const Run *run, const char *path) {
  fflush(stdout);  // a full disk may end the process, and the report must be out by then
  char holds[160] = "";
  describe(run, holds, sizeof holds);
  AtomicFile file;
  atomic_file_open(&file, path);
  Json *json = &(Json){.file = file.stream};
  json_open(json, NULL, '{');
  json_open(json, "otherData", '{');
  json_string(json, "holds", holds);
  json_number(json, "steps", run->options.problem.steps);
  json_number(json, "traced_steps", whole_steps(run));
  json_number(json, "ranks", team_size());
  json_number(json, "traced_ranks", run->trace.ranks);
  json_bool(json, "simulated", IS_SIMULATED);
  record_case(json, run);
  json_close(json, '}');
  json_open(json, "traceEvents", '[');
  for (int rank = 0; rank < run->trace.ranks; rank++) {
    put_label(json, run, rank);
    put_spans(json, run, rank);
  }
  json_close(json, ']');
  json_close(json, '}');
  atomic_file_commit(&file);
  printf(" Trace: %s holds %s\n", path, holds);
}
