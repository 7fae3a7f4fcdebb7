#include "sp/problem/decomposition.h"

#include <math.h>

#include "common/fail.h"

Box box_share(Box box, int axis, int parts, int part) {
  int each = box_extent(&box, axis) / parts, extra = box_extent(&box, axis) % parts;
  int lo = box.lo[axis] + part * each + min_int(part, extra);
  return box_with(box, axis, lo, lo + each + (part < extra ? 1 : 0));
}

Decomposition decomposition_for(const Problem *problem, const int ranks[AXES], int rank) {
  Decomposition part = {.ranks = {1, ranks[Y], ranks[Z]},
                        .place = {0, rank % ranks[Y], rank / ranks[Y]},
                        .whole = problem_interior(problem)};
  part.own = part.whole;
  for (int axis = Y; axis <= Z; axis++) {
    part.own = box_share(part.own, axis, part.ranks[axis], part.place[axis]);
  }
  return part;
}

static int most_ranks(const Problem *problem, int axis) { return (problem->grid[axis] - 2) / HALO; }

static bool fits(const Problem *problem, const int ranks[AXES]) {
  return ranks[Y] <= most_ranks(problem, Y) && ranks[Z] <= most_ranks(problem, Z);
}

static bool some_grid_fits(const Problem *problem, int count) {
  for (int along_y = 1; along_y <= min_int(count, most_ranks(problem, Y)); along_y++) {
    if (count % along_y == 0 && fits(problem, (int[]){1, along_y, count / along_y})) return true;
  }
  return false;
}

void decomposition_require_fit(const Problem *problem, int count, const int ranks[AXES]) {
  int most_y = most_ranks(problem, Y), most_z = most_ranks(problem, Z);
  if (ranks[Y] && !fits(problem, ranks)) {
    fail(EXIT_BAD_INPUT,
         "--ranks %dx%d leaves a rank fewer than %d interior planes; this grid takes at most %dx%d",
         ranks[Y], ranks[Z], HALO, most_y, most_z);
  }
  if (ranks[Y] || some_grid_fits(problem, count)) return;
  int fewer = count - 1;
  while (!some_grid_fits(problem, fewer)) fewer--;
  fail(EXIT_BAD_INPUT,
       "%d ranks cannot each have %d interior planes of this grid; %d would fit, as does any "
       "count PYxPZ up to %dx%d",
       count, HALO, fewer, most_y, most_z);
}

Decomposition decomposition_cheapest(const Problem *problem, int count, GridCost *cost,
                                     int threads) {
  Decomposition cheapest = {0};
  double least = INFINITY;
  for (int along_y = 1; along_y <= count; along_y++) {
    const int ranks[AXES] = {1, along_y, count / along_y};
    if (count % along_y || !fits(problem, ranks)) continue;
    const Decomposition part = decomposition_for(problem, ranks, 0);
    const double own = cost(&part, threads);
    if (own < least) {
      least = own;
      cheapest = part;
    }
  }
  return cheapest;
}
