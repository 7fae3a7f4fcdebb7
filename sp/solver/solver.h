// One rank's fields, and the calls through which strategies and exchanges work on them.
//
// A solver is planned before it has any memory: it walks through one step in which no kernel runs,
// and every request for an array only notes its size. So the memory and the phases that a plan
// reports come from the code that later does the work.
#pragma once

#include "sp/kernels/carrier.h"
#include "sp/problem/decomposition.h"
#include "sp/solver/ledger.h"

typedef struct Solver Solver;

// What --layout offers, and then the layout that a back end has for `fused` alone.
typedef enum { STRUCTS_LAYOUT, PLANAR_LAYOUT, AUTO_LAYOUT, OWN_LAYOUT } ResidentLayout;

static inline const char *resident_layout_name(int index) {
  static const char *const names[] = {"structs", "planar", "auto", NULL};
  return names[index];
}

// A route takes the resident fields through the solve of one direction, with any transposes.
typedef struct {
  const char *name;
  void (*solve)(Solver *solver, int axis);
  bool calls_library;
} Route;

// How the directions that lie within a rank are laid out and solved.
typedef struct {
  const char *name, *summary;
  // Describes the line solver in the report, since a difference in speed between two strategies may
  // be due to that and not to their transposes.
  const char *solver;
  bool uses_tile, uses_block;
  Layout (*layout)(const Solver *solver, Box box);  // of the state, forcing and right-hand side
  void (*right_side)(Solver *solver, Box box);      // the box holds whole x lines
  // Solves along the axes first to last, from `rhs` back into `rhs`. Whoever solves along z also
  // updates the state.
  void (*sweep)(Solver *solver, int first, int last);
  const Route *routes[AXES];  // only of a strategy that takes one for each direction
  const char *(*lack)(void);  // optional: why this binary cannot run it, or null if it can
  // Only of a strategy that runs the back end's variants: whether one would change anything here.
  bool (*variant_applies)(const Backend *backend, const Decomposition *part, ResidentLayout layout,
                          int index);
} Strategy;

static inline const Variant *strategy_variant(const Strategy *strategy, const Backend *backend,
                                              int index) {
  return strategy->variant_applies ? backend_variant(backend, index) : NULL;
}

// How a direction that is cut between ranks is solved. A sweep along z also updates the state.
typedef struct {
  const char *name, *summary;
  void (*sweep)(Solver *solver, int axis);
} Exchange;

// The strategy, and everything else that decides how a step is computed.
typedef struct {
  const Strategy *strategy;
  const Exchange *exchange;
  int tile;
  bool stages_messages;  // MPI is given copies in host memory
  int variant;
  CarrierName carrier;
  int threads;  // of rank 0, so that all ranks plan alike
  ResidentLayout layout;
  int block;  // the planes that a strategy takes at a time, if it goes by blocks
} MethodSettings;

enum { WORK_ARRAYS = 3, MESSAGE_ARRAYS = 8 };

typedef enum {
  STATE_ARRAY,
  FORCING_ARRAY,
  RHS_ARRAY,
  SUMS_ARRAY,
  SCRATCH_ARRAY,
  WORK_ARRAY,                                // WORK_ARRAYS of them, for the strategy
  MESSAGE_ARRAY = WORK_ARRAY + WORK_ARRAYS,  // MESSAGE_ARRAYS of them, for each exchange in turn
  ARRAYS = MESSAGE_ARRAY + MESSAGE_ARRAYS
} ArrayName;

typedef struct {
  size_t size;
  size_t component;  // the length of one, if each has a part of the array to itself
  number *memory, *data;
  number *staging;
} Array;

struct Solver {
  Backend backend;
  MethodSettings method;
  Constants constants;
  Decomposition part;
  Field state, forcing, rhs;
  Array arrays[ARRAYS];
  bool is_planning;
  // These are zero, except in a copy that one thread uses for its own blocks (see blocks.h).
  int worker, workers;
  KernelPath paths[AXES];  // of the last solve along each axis
  Ledger ledger;           // after solver_plan(), it holds one step
};

// The tables of sp/methods.c. Both functions return null past the last row.
const Strategy *strategy_at(int index);
const Exchange *exchange_at(int index);

double solver_bytes(const Solver *solver);
double solver_staging_bytes(const Solver *solver);
void solver_allocate(Solver *solver);  // ends planning, and gives each array the size asked of it
void solver_free(Solver *solver);

// For strategies and exchanges:

// The array is at least this long once planning is over, and null until then.
number *solver_array(Solver *solver, int name, size_t numbers);
Field solver_field(Solver *solver, int name, Layout layout);

// Enters a phase that moves so many numbers. False while planning, when nothing may run.
bool solver_phase(Solver *solver, const char *name, PhaseKind kind, size_t numbers);

// Adds so many operations for each point of the box to the phase that was entered last.
void solver_count_flops(Solver *solver, int flops_each, Box box);

// Notes the path of a solve of the lines in a box whose axes are permuted, and adds what that path
// keeps in device memory to the phase that was entered last.
void solver_take_path(Solver *solver, int axis, KernelPath path, Box lines);

PointJob solver_point_job(const Solver *solver, Box box);

// Each of these is a phase, or continues the current one if it has the same name. Planning refuses
// a job whose fields do not meet the kernel's needs (sp/kernels/needs.h).
void solver_each_point(Solver *solver, const char *phase, PhaseKind kind, PointKernel kernel,
                       PointJob job, int numbers_each);
void solver_copy(Solver *solver, const char *phase, CopyJob job);
void solver_solve_lines(Solver *solver, LineJob job);
// Finds the relation of each end of the pieces that has a neighbouring rank. The fields' axes must
// be permuted as the job's are.
void solver_condense(Solver *solver, LineJob lines, Field tail_relation, Field head_relation);
void solver_update(Solver *solver, Box box, Field solution);

typedef struct {
  char text[PHASE_NAME_SIZE];
} PhaseName;

// As in "y-in".
PhaseName phase_name(int axis, const char *what);

static inline char axis_letter(int axis) { return "xyz"[axis]; }
