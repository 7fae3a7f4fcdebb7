// Pencils: y and z are cut among a grid of ranks, and every rank holds whole x lines.
#pragma once

#include "sp/problem/problem.h"

enum { MOST_RANKS = 65536 };

typedef struct {
  int ranks[AXES];  // 1 along x
  int place[AXES];
  Box whole, own;  // interior points
} Decomposition;

// Fails, saying what would fit, unless every rank can have HALO planes. `ranks` may be unset.
void decomposition_require_fit(const Problem *problem, int count, const int ranks[AXES]);

// Finds the grid of `count` ranks with the least cost, and returns rank 0's part, which is the
// largest.
typedef double GridCost(const Decomposition *part, int threads);
Decomposition decomposition_cheapest(const Problem *problem, int count, GridCost *cost,
                                     int threads);

Decomposition decomposition_for(const Problem *problem, const int ranks[AXES], int rank);

// Part `part` of `parts` nearly equal ones along an axis. It is empty if there are too few points.
Box box_share(Box box, int axis, int parts, int part);

static inline bool is_cut(const Decomposition *part, int axis) { return part->ranks[axis] > 1; }

// `side` is -1 or +1.
static inline bool has_neighbour(const Decomposition *part, int axis, int side) {
  return part->place[axis] + side >= 0 && part->place[axis] + side < part->ranks[axis];
}
