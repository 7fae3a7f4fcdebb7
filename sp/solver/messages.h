// Moves the solver's message arrays between ranks, through host memory if MPI needs that.
#pragma once

#include "sp/solver/solver.h"

// Of the two axes that ranks cut, the one that is not `axis`.
static inline int across_axis(int axis) { return solver_order(axis).axis[1]; }

// A part of an array. It may be empty.
typedef struct {
  int array;
  size_t start, numbers;
} Stretch;

// One send and one receive with the rank at place `peer` along an axis, which may be this rank
// itself. Two ranks must list their swaps with each other in the same order.
typedef struct {
  int axis, peer;
  Stretch sent, received;
} Swap;

// Both calls enter the phase, and must be given the same list. Between them the messages travel,
// while the back end may work on other arrays. Only one list may be under way at a time.
typedef void SwapStage(Solver *solver, const char *phase, const Swap *swaps, int count);
SwapStage swaps_start, swaps_finish;

// An array cut into one run for each rank along an axis, in their order.
typedef struct {
  int array;
  const size_t *numbers;
} Runs;

// Lists one swap for each of those ranks.
void list_all_to_all(const Solver *solver, int axis, Runs sent, Runs received, Swap *swaps);
