#include "sp/solver/blocks.h"

#include <math.h>
#include <omp.h>

// The right-hand side and the coefficients, where they lie and in their copy.
enum { BLOCK_NUMBERS = 2 * (COMPONENTS + COEFFICIENT_COMPONENTS) };

static double points_in(double bytes) { return bytes / sizeof(number[BLOCK_NUMBERS]); }

int default_block(const Backend *backend, const Decomposition *part) {
  const Box *own = &part->own;
  const int planes = min_int(box_extent(own, Y), box_extent(own, Z));
  const double in_plane = (double)box_points(*own) / planes;
  const int for_each_thread = divide_up(planes, omp_get_max_threads());
  return (int)fmax(1, fmin(points_in(backend->block_cache) / in_plane, for_each_thread));
}

// The blocks lie side by side along the lanes of the solver, and then along its planes.
typedef struct {
  Box box;
  int lane_axis, plane_axis;
  int width, planes;  // of a block
  int in_plane, count;
} Blocks;

// Long rows are read faster, so a plane is cut into strips only if it outgrows all of a thread's
// cache. A GPU has no such share, and needs all the lines that it can get.
static Blocks blocks_along(const Solver *solver, int axis) {
  const Box box = solver->part.own;
  const Order order = solver_order(axis);
  const int lines = box_extent(&box, order.axis[0]), planes = box_extent(&box, order.axis[1]);
  const double fitting = points_in(solver->backend.cache_share) / box_extent(&box, axis);
  const int strips = fitting > 0 ? (int)ceil(lines / fmax(fitting, 1)) : 1;
  const int width = (int)round_up((size_t)divide_up(lines, strips), CPU_CACHE_LINE);
  const int in_plane = divide_up(lines, width), thickness = min_int(solver->method.block, planes);
  return (Blocks){box,
                  order.axis[0],
                  order.axis[1],
                  width,
                  thickness,
                  in_plane,
                  in_plane * divide_up(planes, thickness)};
}

static Box piece(Box box, int axis, int index, int length) {
  const int lo = box.lo[axis] + index * length;
  return box_with(box, axis, lo, min_int(lo + length, box.hi[axis]));
}

static Box block_numbered(const Blocks *blocks, int n) {
  const Box strip = piece(blocks->box, blocks->lane_axis, n % blocks->in_plane, blocks->width);
  return piece(strip, blocks->plane_axis, n / blocks->in_plane, blocks->planes);
}

// Each thread's part of an array starts on a cache line.
static number *own_part(const Array *array, int threads, int thread) {
  return array->data + array->size / (size_t)threads / CPU_CACHE_LINE * CPU_CACHE_LINE * thread;
}

Field solver_block_field(Solver *solver, int name, Layout layout) {
  if (solver->is_planning) {
    solver_array(solver, name, round_up(layout.size, CPU_CACHE_LINE) * omp_get_max_threads());
  }
  Field field = solver_field(solver, name, layout);
  if (solver->workers)
    field.data = own_part(&solver->arrays[name], solver->workers, solver->worker);
  return field;
}

// A worker is a solver for one thread: its kernels run on that thread alone, and it keeps its own
// account of the phases.
static void work_on_blocks(const Solver *solver, int axis, BlockVisit *visit, Phases *sum) {
  const Blocks blocks = blocks_along(solver, axis);
  Solver worker = *solver;
  worker.workers = omp_get_num_threads();
  worker.worker = omp_get_thread_num();
  Array *scratch = &worker.arrays[SCRATCH_ARRAY];
  if (scratch->data) scratch->data = own_part(scratch, worker.workers, worker.worker);
  ledger_branch(&worker.ledger);
  omp_set_num_threads(1);
#pragma omp for schedule(static) nowait
  for (int n = 0; n < blocks.count; n++) visit(&worker, axis, block_numbered(&blocks, n));
  ledger_stop(&worker.ledger);
#pragma omp critical
  ledger_add_branch(&worker.ledger, sum);
}

void solver_each_block(Solver *solver, int axis, BlockVisit *visit) {
  if (solver->is_planning || !solver->backend.uses_host_memory) {
    const Blocks blocks = blocks_along(solver, axis);
    for (int n = 0; n < blocks.count; n++) visit(solver, axis, block_numbered(&blocks, n));
    return;
  }
  Phases sum = {0};
  const double start = ledger_pause(&solver->ledger);
#pragma omp parallel
  work_on_blocks(solver, axis, visit, &sum);
  ledger_resume(&solver->ledger, &sum, start);
}
