// What all strategies but fused share: one right-hand side, one line solver, one update and one
// transpose. They differ only in which layouts they put between these. Their fields are arrays of
// structs, or planar if the user asks for that.
#pragma once

#include "sp/solver/solver.h"

#define STRUCTS_SOLVER "arrays of structs, and the line solver common to the strategies on them"

Layout structs_layout(const Solver *solver, Box box);  // the one that --layout chooses

// Also stores the coefficients in WORK_ARRAY, each as a scalar field [k][j][i].
void structs_right_side(Solver *solver, Box box);

// All that a solve along one axis reads and writes.
typedef struct {
  int axis;
  Field rhs, velocity, medium;
} Lines;

Lines structs_resident(Solver *solver, int axis);
Lines structs_solver_major(Solver *solver, int axis, int buffer);  // 0 or 1: WORK_ARRAY + 1 or 2

// One kernel copies `rhs`, and the resident coefficients, to `to`. A tile of 0 copies by points.
void structs_transpose_in(Solver *solver, const char *phase, Field rhs, Lines to, int tile);
void structs_solve(Solver *solver, Lines lines);
void structs_transpose_out(Solver *solver, Lines from, int tile);

// Transposes in, solves and transposes out, through buffer 0.
void structs_round_trip(Solver *solver, int axis, int tile);

// The same steps for a part of the box, which must hold whole lines.
Layout structs_solver_major_layout(const Solver *solver, Box box, int axis);
Lines structs_lines_in(Field all, int axis);  // a field in that layout
void structs_solve_part(Solver *solver, Box box, Lines lines);
void structs_round_trip_of(Solver *solver, Box box, Lines lines, int tile);

// Ends a sweep, with the update if it reached z.
void structs_finish(Solver *solver, int last);

// A sweep that goes to solver-major and back around every solve. Released strategy files call it.
void structs_round_trips(Solver *solver, int first, int last, int tile);
