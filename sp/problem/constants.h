// The constants of the problem, and their products with one run's spacings and time step.
#pragma once

#include "sp/problem/layout.h"

#define GAMMA ((number)1.4)          // NPB's c1
#define GAMMA_LESS_1 ((number)0.4)   // c2
#define VISCOSITY ((number)0.1)      // mu = c3 c4
#define CONDUCTIVITY ((number)1.96)  // kappa = c1 c5
#define DISSIPATION ((number)0.25)   // epsilon, NPB's dssp

// Weights of the explicit operator along one axis. Their order changes how much a GPU's kernels
// spill.
typedef struct {
  int rows;               // interior points
  number convection;      // 1 / 2h
  number damping;         // sigma / h^2
  number shear[AXES];     // for each velocity: mu / h^2, and 4/3 of it for the normal one
  number heat_of_energy;  // kappa mu / h^2
  number spacing;         // h
  number normal_work;     // mu / 6h^2
  number near_weight;     // sigma / h^2 + 4 epsilon: of a nearest neighbour's state
} Stencil;

// Weights of the pentadiagonal matrices along one axis. Each matrix is divided by dt epsilon, its
// entry two columns from the diagonal, so that elimination need not multiply by that entry.
typedef struct {
  int rows;
  number base;       // (sigma / h^2 + 4 epsilon) / epsilon
  number viscous;    // kappa mu / (h^2 epsilon)
  number advection;  // 1 / (2h epsilon)
  // A diagonal entry is one of these values minus the entries directly above and below it.
  // `end_diagonal` is for the first and last row of a line.
  number diagonal, end_diagonal;
} Band;

typedef struct {
  Stencil stencil[AXES];
  Stencil centre;  // the point's own weights: -2 times the sum over the axes
  Band band[AXES];
  number scale;  // of the right-hand side: dt, divided as the matrices of all three solves are
} Constants;

C_LINKAGE Constants constants_for(const int grid[AXES], double dt);
