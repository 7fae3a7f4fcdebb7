#include "sp/cpu/fused.h"

#include "sp/cpu/isa.h"
#include "sp/cpu/scratch.h"

// The layout in bundles, [k][j][i / lanes][m][i % lanes]. The points before x = 0 lie in the last
// bundle of the previous line.
static Layout layout_bundles(Box box) {
  const int lanes = cpu_lanes(), bundle = COMPONENTS * lanes;
  ptrdiff_t line = (ptrdiff_t)divide_up(box_extent(&box, X), lanes) * bundle;
  // A plane takes an odd number of cache lines, so that the rows of a z line spread over the
  // cache's sets.
  ptrdiff_t plane =
      (ptrdiff_t)(round_up((size_t)(line * box_extent(&box, Y)), WIDEST_VECTOR) | WIDEST_VECTOR);
  return (Layout){.origin = bundle - box.lo[Y] * line - box.lo[Z] * plane,
                  .component = lanes,
                  .stride = {1, line, plane},
                  .bundle = lanes,
                  .size = (size_t)(bundle + plane * box_extent(&box, Z))};
}

size_t cpu_fused_scratch(const FusedJob *job) {
  const Box *box = &job->points.box;
  int rows = max_int(box_extent(box, job->first_axis), box_extent(box, job->last_axis));
  return for_all_threads(rows_scratch(rows) +
                         (job->first_axis == X ? ribbon_scratch(box_extent(box, X)) : 0));
}

#define DECLARE(isa) void fused_##isa(const FusedJob *job);
#define AS_ROW(isa) fused_##isa,
EACH_ISA(DECLARE)

static void run(const FusedJob *job) {
  static void (*const in_each_isa[])(const FusedJob *) = { EACH_ISA(AS_ROW) };
  in_each_isa[cpu_chosen_isa()](job);
}

const FusedVariant cpu_variants[] = {{.variant = {PLAIN_VARIANT},
                                      .layout = layout_bundles,
                                      .first_pass_end = Y,
                                      .run = run,
                                      .keeps_derived = true},
                                     {.run = NULL}};
