// How a pipeline splits the lines of a cut direction into batches. All ranks along the direction
// get the same plan.
#pragma once

#include "sp/problem/decomposition.h"

// The fixed cost of a turn, for its messages and its cold caches. One thread would take as long for
// a whole step of this many points.
enum { CPU_TURN_POINTS = 3000 };

// A batch is a group of whole planes, or else a part of one plane.
typedef struct {
  int groups, parts;
} PipelinePlan;

PipelinePlan pipeline_plan(const Decomposition *part, int axis, bool is_cached, int threads);

static inline int pipeline_batches(PipelinePlan plan) { return plan.groups * plan.parts; }

// This rank's points in a batch. The first batch is the largest.
Box pipeline_batch(const Decomposition *part, int axis, PipelinePlan plan, int batch);

// The most ranks that lie between a rank and the cut in the middle.
static inline int pipeline_depth(const Decomposition *part, int axis) {
  return (part->ranks[axis] - 1) / 2;
}

// Whether a batch's factors are kept until its substitution. A CPU's cache holds those of two
// batches. With more in flight, eliminating a second time is faster than reading them from memory.
static inline bool pipeline_keeps_factors(const Decomposition *part, int axis, bool is_cached) {
  return !is_cached || pipeline_depth(part, axis) == 0;
}
