#include "sp/report/paths.h"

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
  const Path path = run->paths[axis];
  const bool is_exchanged = is_cut(&run->part, axis);
  if (!is_exchanged && strategy->path) {
    const char *words = strategy->path(&run->placement.backend, run->part.whole.hi[axis]);
    if (words) append(text, size, " (%s)", words);
    return;
  }
  // The strategies without variants share one solver, which the report names elsewhere.
  if (path.kind == ONLY_PATH || !(is_exchanged || strategy->variant)) return;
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

// Returns the axis whose solve has the fewest threads, if they are too few for the GPU, and else
// -1.
static int starved_axis(const Run *run) {
  int starved = -1;
  double fewest = run->placement.backend.busy_threads;
  for (int axis = X; axis <= Z; axis++) {
    const double threads = run->paths[axis].threads;
    if (threads == 0 || threads >= fewest) continue;
    fewest = threads;
    starved = axis;
  }
  return starved;
}

void report_too_few_threads(const Run *run) {
  const int axis = starved_axis(run);
  if (axis < 0) return;
  printf(
      " NOTE: too few threads for this GPU: the %c solve has %.0f, and about %d would fill it\n"
      "       Latency then hides what a layout saves, so compare strategies on a larger %s\n",
      axis_letter(axis), run->paths[axis].threads, run->placement.backend.busy_threads,
      run->method.strategy->uses_block ? "class or --block" : "class");
}

void record_paths(Json *json, const Run *run) {
  static const char *const names[] = {[GENERAL_PATH] = "general",
                                      [SIZED_GROUP] = "sized-tile",
                                      [CLASS_GROUP] = "class-tile",
                                      [PLANE_PATH] = "planes",
                                      [SLAB_PATH] = "slabs"};
  json_open(json, "paths", '[');
  for (int axis = X; axis <= Z; axis++) {
    const Path path = run->paths[axis];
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
