// The platform's BLAS makes the transposes. A library is at its best on few, large matrices, so
// each field is moved as one matrix, halo included, and is solved in the layout that this gives:
// [i][m][k][j] for x, and [m][k][j][i] for y and z. In both, neighbouring lines are neighbours in
// memory.
#include <limits.h>

#include "common/fail.h"
#include "sp/strategies/routes.h"

// A resident field and its copy, seen as matrices. The axes whose strides are less than the
// source's pitch make up one row.
typedef struct {
  Field resident, copy;
  MatrixJob there;
  int matrices;  // one, or one for each component
} LibraryCopy;

static int counted(ptrdiff_t count) {
  if (count > INT_MAX) {
    fail(EXIT_BAD_INPUT, "strategy blas: a side of %td is too long for a BLAS; use more ranks",
         count);
  }
  return (int)count;
}

// The copy starts at `start` in its array.
static LibraryCopy library_copy_of(Solver *solver, Field resident, int components, ptrdiff_t pitch,
                                   bool transposes, size_t start) {
  const Box box = solver->part.own;
  const Layout *from = &resident.layout;
  const bool is_structs = layout_is_interleaved(from);
  ptrdiff_t rows = 1, columns = is_structs ? components : 1;
  for (int a = 0; a < AXES; a++) {
    ptrdiff_t reach = from->stride[a] * (box_extent(&box, a) - 1);
    if (from->stride[a] < pitch) {
      columns += reach;
    } else {
      rows += reach / pitch;
    }
  }
  // An odd number of cache lines spreads the rows of a line over the cache's sets.
  const ptrdiff_t to_pitch =
      transposes ? (ptrdiff_t)(round_up((size_t)rows, GPU_CACHE_LINE) | GPU_CACHE_LINE) : pitch;
  const ptrdiff_t to_column = transposes ? to_pitch : 1, to_row = transposes ? 1 : to_pitch,
                  size = to_pitch * (transposes ? columns : rows);
  LibraryCopy field = {.resident = resident,
                       .matrices = is_structs ? 1 : components,
                       .there = {.rows = counted(rows),
                                 .columns = counted(columns),
                                 .from_pitch = counted(pitch),
                                 .to_pitch = counted(to_pitch),
                                 .transposes = transposes}};
  Layout to = {.origin = (ptrdiff_t)start,
               .component = is_structs ? to_column : size,
               .size = start + (size_t)(size * field.matrices)};
  for (int a = 0; a < AXES; a++) {
    to.stride[a] =
        from->stride[a] < pitch ? from->stride[a] * to_column : from->stride[a] / pitch * to_row;
    to.origin -= box.lo[a] * to.stride[a];
  }
  field.copy = solver_field(solver, SOLVER_MAJOR_ARRAY, to);
  return field;
}

static number *corner(const Solver *solver, const Field *field, int m) {
  return field->data + layout_offset(&field->layout, m, solver->part.own.lo);
}

static void move_in(const Solver *solver, const LibraryCopy *field) {
  for (int m = 0; m < field->matrices; m++) {
    MatrixJob job = field->there;
    job.from = corner(solver, &field->resident, m);
    job.to = corner(solver, &field->copy, m);
    solver->backend.blas->move(&job);
  }
}

static void move_out(const Solver *solver, const LibraryCopy *rhs) {
  const MatrixJob *there = &rhs->there;
  for (int m = 0; m < rhs->matrices; m++) {
    const MatrixJob back = {.from = corner(solver, &rhs->copy, m),
                            .to = corner(solver, &rhs->resident, m),
                            .rows = there->transposes ? there->columns : there->rows,
                            .columns = there->transposes ? there->rows : there->columns,
                            .from_pitch = there->to_pitch,
                            .to_pitch = there->from_pitch,
                            .transposes = there->transposes};
    solver->backend.blas->move(&back);
  }
}

static void through_library(Solver *solver, int axis) {
  // Planning comes here first. A back end that is not opened needs no library.
  if (solver->backend.kernels && !solver->backend.blas) {
    fail(EXIT_BAD_INPUT,
         "strategy blas: this binary has cuBLAS alone, and the back end is cpu; run it on a GPU, "
         "or install OpenBLAS and rebuild with BLAS=1");
  }
  const Lines resident = structs_resident(solver, axis);
  // Planar fields already have the lines along y and z side by side, and are only copied.
  const bool transposes_structs = axis != X && layout_is_interleaved(&resident.rhs.layout);
  const ptrdiff_t of_rhs = resident.rhs.layout.stride[transposes_structs ? X : Y],
                  of_scalars = resident.medium.layout.stride[Y];
  LibraryCopy rhs =
      library_copy_of(solver, resident.rhs, COMPONENTS, of_rhs, transposes_structs || axis == X, 0);
  LibraryCopy velocity =
      library_copy_of(solver, resident.velocity, 1, of_scalars, axis == X, rhs.copy.layout.size);
  LibraryCopy medium = library_copy_of(solver, resident.medium, MEDIUM_COMPONENTS, of_scalars,
                                       axis == X, velocity.copy.layout.size);
  const size_t read_and_written = 2 * box_points(solver->part.own);
  if (solver_phase(solver, phase_name(axis, "in").text, TRANSPOSE,
                   read_and_written * (COMPONENTS + COEFFICIENT_COMPONENTS))) {
    move_in(solver, &rhs);
    move_in(solver, &velocity);
    move_in(solver, &medium);
  }
  structs_solve(solver, (Lines){axis, rhs.copy, velocity.copy, medium.copy});
  if (solver_phase(solver, phase_name(axis, "out").text, TRANSPOSE,
                   read_and_written * COMPONENTS)) {
    move_out(solver, &rhs);
  }
}

static const char *lack(void) {
  if (cpu_backend.blas || cuda_backend.blas) return NULL;
  return "this binary has no BLAS; add BLAS=1 to its make command, with OpenBLAS for the CPU";
}

static const Route blas = {.name = "blas", .solve = through_library, .calls_library = true};

const Strategy blas_strategy = {
    .name = "blas",
    .summary = "copies with OpenBLAS's omatcopy or cuBLAS's geam: six transposes a step",
    .lack = lack,
    ON_ONE_ROUTE(blas)};
