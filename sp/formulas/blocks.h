// 2x2 algebra. The pieces of a cut pentadiagonal line are coupled through two unknowns a side.
#pragma once

#include "sp/formulas/elimination.h"

typedef struct {
  real first, second;
} Pair;

typedef struct {
  Pair column[2];
} Block;

INLINE Pair pair_of(real first, real second) {
  Pair pair = {first, second};
  return pair;
}

INLINE Block block_of(Pair left, Pair right) {
  Block block = {{left, right}};
  return block;
}

INLINE Pair pair_times(Block a, Pair x) {
  return pair_of(a.column[0].first * x.first + a.column[1].first * x.second,
                 a.column[0].second * x.first + a.column[1].second * x.second);
}

// y + a x
INLINE Pair pair_plus(Pair y, Block a, Pair x) {
  return pair_of((y.first + a.column[0].first * x.first) + a.column[1].first * x.second,
                 (y.second + a.column[0].second * x.first) + a.column[1].second * x.second);
}

INLINE Block block_times(Block a, Block b) {
  return block_of(pair_times(a, b.column[0]), pair_times(a, b.column[1]));
}

// c + a b
INLINE Block block_plus(Block c, Block a, Block b) {
  return block_of(pair_plus(c.column[0], a, b.column[0]), pair_plus(c.column[1], a, b.column[1]));
}

// The inverse of I - loop, which turns x = y + loop x into a formula for x.
INLINE Block block_feedback(Block loop) {
  real a = 1 - loop.column[0].first, d = 1 - loop.column[1].second;
  real b = loop.column[1].first, c = loop.column[0].second;
  real scale = reciprocal(a * d - b * c);
  return block_of(pair_of(d * scale, c * scale), pair_of(b * scale, a * scale));
}

// An end of a piece is its last two unknowns, the outer one second. This solves the piece's last
// two eliminated rows for one right-hand side, as if nothing lay beyond them.
INLINE Pair end_of(Upper inner, real inner_y, real outer_y) {
  return pair_of(inner_y - inner.next * outer_y, outer_y);
}

// Returns the block that multiplies the two unknowns across the cut. Adding that product to the
// result of end_of() gives the true end.
INLINE Block coupling_across(Upper inner, Upper outer) {
  return block_of(end_of(inner, splat(0), -outer.second),
                  end_of(inner, -inner.second, -outer.next));
}
