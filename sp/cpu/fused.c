#include "sp/cpu/isa.h"
#include "sp/cpu/shares.h"

// The layout in bundles, [k][j][i / lanes][m][i % lanes]. The points before x = 0 lie in the last
// bundle of the previous line.
static Layout layout_bundles(Box box) {
  const int lanes = cpu_chosen_set()->bundle, lead = COMPONENTS * CPU_CACHE_LINE;
  // A line is stored in whole cache lines. Padding its halo to one as well would cost floats 5%.
  const size_t points = (size_t)box_extent(&box, X), inner = points - 2 * HALO;
  const ptrdiff_t line = (ptrdiff_t)COMPONENTS *
                         max_int((int)round_up(points, 8), (int)round_up(inner, CPU_CACHE_LINE));
  // A plane takes an odd number of cache lines, so that the rows of a z line spread over the
  // cache's sets.
  ptrdiff_t plane =
      (ptrdiff_t)(round_up((size_t)(line * box_extent(&box, Y)), CPU_CACHE_LINE) | CPU_CACHE_LINE);
  return (Layout){.origin = lead - box.lo[Y] * line - box.lo[Z] * plane,
                  .component = lanes,
                  .stride = {1, line, plane},
                  .bundle = lanes,
                  .size = (size_t)(lead + plane * box_extent(&box, Z))};
}

size_t cpu_fused_scratch(const FusedJob *job) { return cpu_chosen_set()->fused_scratch(job); }

// A plane at a time, a thread comes back to five planes of the state and to one of eliminated rows.
// With the forcing that passes through, they need room in the cache for so many numbers a point.
enum { PLANE_NUMBERS = 42 };

// The eliminated rows take three quarters as much memory as a plane of the three fields. So on a
// large grid, a thread must have enough planes for that to be under 2% of the whole.
enum { LARGE_GRID_POINTS = 2000000, FEWEST_PLANES = 40 };

KernelPath cpu_fused_path(const Backend *backend, const Decomposition *part, int axis) {
  if (axis != Y) return (KernelPath){0};
  const size_t plane = box_points(box_with(part->own, Z, 0, 1));
  const bool fits_cache = (double)plane * PLANE_NUMBERS * sizeof(number) <= backend->cache_share;
  const bool fits_memory = box_points(part->whole) < LARGE_GRID_POINTS ||
                           box_extent(&part->own, Z) / omp_get_max_threads() >= FEWEST_PLANES;
  const bool has_whole_planes =
      !all_planes_are_late(box_extent(&part->own, Z), omp_get_max_threads());
  return (KernelPath){.kind =
                          fits_cache && fits_memory && has_whole_planes ? PLANE_PATH : SLAB_PATH};
}

static void run(const FusedJob *job) { cpu_chosen_set()->fused(job); }

const FusedVariant cpu_variants[] = {
    {.variant = {PLAIN_VARIANT}, .layout = layout_bundles, .first_pass_end = Y, .run = run},
    {.run = NULL}};
