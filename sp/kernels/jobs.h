// What the host hands to a kernel. Jobs are plain values, so a GPU takes them as arguments.
#pragma once

#include "sp/problem/constants.h"

// Kernels that visit each point of a box once. Each is a function of point_kernels.h.
#define POINT_KERNELS(KERNEL)            \
  KERNEL(SET_EXACT, set_exact)           \
  KERNEL(SET_INITIAL, set_initial)       \
  KERNEL(SET_FORCING, set_forcing)       \
  KERNEL(SUM_SQUARES, sum_squares)       \
  KERNEL(RIGHT_SIDE, right_side)         \
  KERNEL(COEFFICIENTS, put_coefficients) \
  KERNEL(UPDATE, update_state)

#define AS_ENUMERATOR(name, function) name,
typedef enum { POINT_KERNELS(AS_ENUMERATOR) } PointKernel;

// A solve reads three coefficients: the normal velocity and the medium, which is 1/density and
// the sound speed. RIGHT_SIDE stores all three velocities and then the medium.
enum { MEDIUM_COMPONENTS = 2, COEFFICIENT_COMPONENTS = 1 + MEDIUM_COMPONENTS };

typedef struct {
  Constants constants;
  Box box;
  Field state, forcing, rhs;
  Field out;  // coefficients, if wanted, or the sums of squares
  int axis;   // COEFFICIENTS: whose velocity is wanted
  int depth;  // SUM_SQUARES: how many points along z each point of the box sums
} PointJob;

typedef struct {
  Field from, to;
  int components;  // at most COMPONENTS
} Move;

enum { MOST_MOVES = 3 };

// Copies between layouts. The axes of the box and the fields are permuted ("turned"), so that axis
// 0 is the fastest in the destinations, and axis 0 or 1 is the fastest in each source.
typedef struct {
  Box box;
  Move moves[MOST_MOVES];
  int count;
  int tile;  // side of a tile, or 0 to copy point by point
} CopyJob;

// Which kernels solve some lines. The back end's plan decides this, each job carries the decision
// to the kernels, and the report and the record repeat it.
typedef enum {
  ONLY_PATH,     // the back end has no choice to make
  GENERAL_PATH,  // a GPU keeps the factors in device memory
  SIZED_GROUP,   // on chip, in a line group that is sized at run time
  CLASS_GROUP,   // on chip, in the line group that was compiled for the class
  PLANE_PATH,    // a CPU solves y a plane at a time, straight after x
  SLAB_PATH      // a CPU stores a slab of planes after x, and then solves it along y
} KernelPathKind;

typedef struct {
  KernelPathKind kind;
  int lines, chunks, chunk_rows;  // of a line group, whose lines are each cut into chunks
  int line_threads;               // on a GPU, so many work on each line
  double threads;                 // of the largest launch, which the solver works out
} KernelPath;

// Solves lines. The axes of the box and the fields are permuted ("turned") by solver_order(), so
// lines run along axis 2 and neighbouring lines along axis 0. The box may hold only a piece of each
// line.
typedef struct {
  Band band;
  Box box;
  int axis;  // the lines' direction in the grid, before the permutation
  Field rhs;
  Field state;             // the source of the coefficients, unless has_coefficients
  Field velocity, medium;  // the source if has_coefficients
  bool has_coefficients;
  bool updates_state;   // the solution is added to the state, instead of replacing rhs
  Field before, after;  // the two known unknowns beyond each end that cuts a line
  number *scratch;
  size_t scratch_size;
  KernelPath path;  // the solver sets it
} LineJob;

// An end is the two outermost unknowns on one side of a piece of a line, with the outer one second.
// Its relation (see interface_kernels.h) holds two numbers for each of the five waves, and two 2x2
// blocks for each of the three matrices.
enum { END_COMPONENTS = 2 * COMPONENTS, RELATION_COMPONENTS = END_COMPONENTS + 3 * 2 * 4 };

enum { BOTH_ENDS = 0 };

// Finds the relation of one end of each piece, and changes no field.
typedef struct {
  LineJob lines;
  int direction;  // +1 for the tail, -1 for the head, or BOTH_ENDS on a line group's path
  Field relation;
  Field head_relation;  // only for BOTH_ENDS, where `relation` is the tail's
} CondenseJob;

// Solves for the ends that meet at the cuts. Axis 2 of the fields counts the cuts of a line.
typedef struct {
  Box box;  // one point for each line
  int cuts;
  Field tail_relation, head_relation;  // destroyed
  Field tail, head;
} InterfaceJob;

// An eliminated row has five waves, and two factors of each matrix. Two such rows cross a cut.
enum { ROW_COMPONENTS = COMPONENTS + 3 * 2, CUT_ROWS_COMPONENTS = 2 * ROW_COMPONENTS };

// A pipeline visits each piece of a line twice, and this is one visit. The first eliminates, and
// sends its last two rows. The second substitutes, and sends two solved unknowns. It starts from
// two unknowns that it has received, or in the middle of the pipeline, from two eliminated rows.
typedef struct {
  LineJob lines;
  int direction;  // of the elimination: +1, or -1 with the band of the mirrored line
  bool substitutes;
  bool is_in_middle;  // the elimination ends here, and meets the one from the other boundary
  // The factors stay in lines.scratch between the visits, as they must on a GPU. Otherwise the
  // second visit eliminates again.
  bool keeps_factors;
  Field rows_before;  // the two rows that the elimination continues from, if it starts at a cut
  Field received, sent;
} PipelineJob;

// One pass of the fused strategy, on the back end's own layout. A pass that starts along x first
// forms the right-hand side, and one that ends along z also updates the state.
typedef struct {
  PointJob points;
  int first_axis, last_axis;
  number *scratch;
  size_t scratch_size;
  KernelPath paths[AXES];  // of the axes first to last
} FusedJob;

C_LINKAGE LineJob line_job(const Constants *constants, Box box, int axis, Field state, Field rhs);
C_LINKAGE LineJob fused_line_job(const FusedJob *job);  // its last axis, for the line solver
C_LINKAGE CopyJob copy_job(Box box, const Move *moves, int count, int tile);

// Returns the same job, reading stored coefficients. Pass the fields with their axes not permuted.
C_LINKAGE LineJob line_job_reading(LineJob job, Field velocity, Field medium);
