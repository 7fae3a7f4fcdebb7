// --check: steps a solver beside the reference solver, and compares every value after every step.
#pragma once

#include "sp/solver/step.h"

// Relative to the reference's value, or to 1 if that is larger.
double check_tolerance(const Problem *problem);

typedef struct {
  bool differs;
  double largest;  // of the differences within the tolerance
  // The first difference past it. Step 0 is the initial field, and point 0 the boundary.
  int step, point[AXES], component;
  double computed, expected;
} Check;

double check_bytes(const Problem *problem, const Solver *solver);  // on this rank's host

// The ranks that share the solver's grid call this together, and all get the same answer.
Check check_against_reference(const Problem *problem, Solver *solver);
