// How each direction is solved: as a sentence, and as data.
#include "sp/report/report.h"

#include <math.h>
#include <stdio.h>

#include "common/text.h"

static const char *method_along(const Run *run, int axis) {
  const Route *route = run->method.strategy->routes[axis];
  if (is_cut(&run->part, axis)) return run->method.exchange->name;
  return route ? route->name : run->method.strategy->name;
}

static void describe_path(const Run *run, int axis, char *text, size_t size) {
  const Strategy *strategy = run->method.strategy;
  const KernelPath path = run->paths[axis];
  const bool is_exchanged = is_cut(&run->part, axis);
  // The strategies without variants share one solver, which the report names elsewhere.
  if (path.kind == ONLY_PATH || !(is_exchanged || strategy->variant_applies)) return;
  if (path.kind == GENERAL_PATH) {
    append(text, size, " (general path)");
  } else if (path.kind == PLANE_PATH || path.kind == SLAB_PATH) {
    append(text, size, path.kind == PLANE_PATH ? " (a plane at a time)" : " (in slabs)");
  } else if (is_exchanged) {
    append(text, size, " (on chip)");
  } else if (path.kind == CLASS_GROUP) {
    append(text, size, " (on chip, %d chunks of %d rows)", path.chunks, path.chunk_rows);
  } else {
    append(text, size, " (on chip, tiles of %d x %d rows)", path.lines,
           path.chunks * path.chunk_rows);
  }
}

void report_describe_kernels(const Run *run, char *text, size_t size) {
  text[0] = '\0';
  for (int axis = X; axis <= Z; axis++) {
    append(text, size, "%s%c: %s", axis ? "; " : "", axis_letter(axis), method_along(run, axis));
    describe_path(run, axis, text, size);
  }
}

// Each multiprocessor needs a line group. Without groups, it needs so many threads that their loads
// cover the latency of device memory; docs/internals/gpu-kernels.md has that estimate.
static int filling_threads(const Run *run, int axis) {
  enum { BUSY_THREADS = 256 };
  const KernelPath path = run->paths[axis];
  return run->placement.backend.multiprocessors *
         (path.lines ? path.lines * path.line_threads : BUSY_THREADS);
}

// Returns the axis whose solve fills the GPU least, or -1 if they all fill it.
static int starved_axis(const Run *run) {
  int starved = -1;
  double least = 1;
  for (int axis = X; axis <= Z; axis++) {
    const double threads = run->paths[axis].threads;
    if (threads == 0 || threads >= least * filling_threads(run, axis)) continue;
    least = threads / filling_threads(run, axis);
    starved = axis;
  }
  return starved;
}

void report_too_few_threads(const Run *run) {
  const int axis = starved_axis(run);
  if (axis < 0) return;
  const bool goes_by_blocks = run->method.strategy->uses_block && !is_cut(&run->part, axis);
  printf(
      " NOTE: too few threads for a GPU of %d multiprocessors: the %c solve has %.0f, and needs "
      "about %d\n",
      run->placement.backend.multiprocessors, axis_letter(axis), run->paths[axis].threads,
      filling_threads(run, axis));
  printf("       Latency then hides what a layout saves; a larger %s would fill the GPU\n",
         goes_by_blocks ? "--block" : "class");
}

void record_paths(Json *json, const Run *run) {
  static const char *const names[] = {[GENERAL_PATH] = "general",
                                      [SIZED_GROUP] = "sized-tile",
                                      [CLASS_GROUP] = "class-tile",
                                      [PLANE_PATH] = "planes",
                                      [SLAB_PATH] = "slabs"};
  json_open(json, "paths", '[');
  for (int axis = X; axis <= Z; axis++) {
    const KernelPath path = run->paths[axis];
    json_open(json, NULL, '{');
    json_string(json, "axis", (char[]){axis_letter(axis), '\0'});
    json_string(json, "method", method_along(run, axis));
    json_string(json, "path", names[path.kind]);
    json_number(json, "lines", path.lines ? (double)path.lines : NAN);
    json_number(json, "chunks", path.lines ? (double)path.chunks : NAN);
    json_number(json, "chunk_rows", path.lines ? (double)path.chunk_rows : NAN);
    json_number(json, "threads", path.threads ? path.threads : NAN);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_bool(json, "too_few_threads", starved_axis(run) >= 0);
}
