// What all strategies but fused share: one right-hand side, one line solver, one update and one
// transpose. They differ only in which layouts they put between these. Their fields are arrays of
// structs, or planar if the user asks for that. The functions named structs_ serve both.
#pragma once

#include "sp/solver/solver.h"

#define COMMON_SOLVER "arrays of structs, and the line solver common to the strategies on them"

enum { COEFFICIENT_ARRAY = WORK_ARRAY, SOLVER_MAJOR_ARRAY };

Layout structs_layout(const Solver *solver, Box box);  // the one that --layout chooses

// Also stores the coefficients in COEFFICIENT_ARRAY, each as a scalar field [k][j][i].
void right_side_with_coefficients(Solver *solver, Box box);

// All that a solve along one axis reads and writes.
typedef struct {
  int axis;
  Field rhs, velocity, medium;
} Lines;

Lines structs_resident(Solver *solver, int axis);
Lines structs_solver_major(Solver *solver, int axis, int buffer);  // the buffer is 0 or 1

// One kernel copies `rhs`, and the resident coefficients, to `to`. A tile of 0 copies by points.
void structs_transpose_in(Solver *solver, const char *phase, Field rhs, Lines to, int tile);
void structs_solve(Solver *solver, Lines lines);
void structs_transpose_out(Solver *solver, Lines from, int tile);

// A buffer of one's own for a part of the box: its layout, and the lines in a field of that layout.
Layout lines_solver_major_layout(const Solver *solver, Box box, int axis);
Lines lines_in_field(Field all, int axis);

// The box must hold whole lines. A round trip transposes in, solves and transposes out.
void structs_solve_part(Solver *solver, Box box, Lines lines);
void structs_round_trip_of(Solver *solver, Box box, Lines lines, int tile);

// Ends a sweep, with the update if it reached z.
void finish_sweep(Solver *solver, int last);
