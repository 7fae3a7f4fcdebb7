#include "sp/solver/blocks.h"

#include <math.h>
#include <omp.h>

#include "common/regions.h"

// The right-hand side and the coefficients, where they lie and in their copy.
enum { BLOCK_NUMBERS = 2 * (COMPONENTS + COEFFICIENT_COMPONENTS) };

static double points_in(double bytes) { return bytes / sizeof(number[BLOCK_NUMBERS]); }

int block_planes(const Backend *backend, const Decomposition *part, int asked) {
  const Box *own = &part->own;
  const int planes = min_int(box_extent(own, Y), box_extent(own, Z));
  const double in_plane = (double)box_points(*own) / planes;
  const double fitting = fmax(1, points_in(backend->block_cache) / in_plane);
  return (int)fmin(asked ? (double)asked : fitting,
                   max_int(box_extent(own, Y), box_extent(own, Z)));
}

// Long rows are read faster, so a plane is cut into strips only if it outgrows all of a thread's
// cache. A GPU has no such share, and needs all the lines that it can get.
static int strip_lines(const Solver *solver, int axis) {
  const Box *own = &solver->part.own;
  const int lines = box_extent(own, solver_order(axis).axis[0]);
  const double fitting = points_in(solver->backend.cache_share) / box_extent(own, axis);
  const int strips = fitting > 0 ? (int)ceil(lines / fmax(fitting, 1)) : 1;
  return (int)round_up((size_t)divide_up(lines, strips), CPU_CACHE_LINE);
}

static Box piece(Box box, int axis, int lo, int length) {
  return box_with(box, axis, lo, min_int(lo + length, box.hi[axis]));
}

static void visit_blocks(Solver *solver, int axis, Box box, BlockVisit *visit) {
  const int lanes = solver_order(axis).axis[0], across = solver_order(axis).axis[1];
  const int width = strip_lines(solver, axis), planes = solver->method.block;
  for (int plane = box.lo[across]; plane < box.hi[across]; plane += planes) {
    for (int line = box.lo[lanes]; line < box.hi[lanes]; line += width) {
      visit(solver, axis, piece(piece(box, across, plane, planes), lanes, line, width));
    }
  }
}

// The threads get equally many lines, in groups that fill a cache line. So a thread's share is some
// whole planes, with a part of a plane at each end.
static void visit_share(Solver *worker, int axis, BlockVisit *visit) {
  const Box own = worker->part.own;
  const int lanes = solver_order(axis).axis[0], across = solver_order(axis).axis[1];
  const long in_plane = divide_up(box_extent(&own, lanes), CPU_CACHE_LINE);
  const long groups = in_plane * box_extent(&own, across);
  const long end = groups * (worker->worker + 1) / worker->workers;
  for (long at = groups * worker->worker / worker->workers; at < end;) {
    const int first = (int)(at % in_plane), left = (int)(end - at);
    const int count = min_int((int)in_plane - first, left);
    const int planes = count == in_plane ? left / count : 1;
    const Box box = piece(own, across, own.lo[across] + (int)(at / in_plane), planes);
    visit_blocks(worker, axis,
                 piece(box, lanes, own.lo[lanes] + first * CPU_CACHE_LINE, count * CPU_CACHE_LINE),
                 visit);
    at += (long)count * planes;
  }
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
  if (solver->workers) {
    field.data = own_part(&solver->arrays[name], solver->workers, solver->worker);
  }
  return field;
}

// A worker is a solver for one thread: its kernels run on that thread alone, and it keeps its own
// account of the phases.
static void work_on_blocks(const Solver *solver, int axis, BlockVisit *visit, Phases *sum) {
  Solver worker = *solver;
  worker.workers = omp_get_num_threads();
  worker.worker = omp_get_thread_num();
  Array *scratch = &worker.arrays[SCRATCH_ARRAY];
  if (scratch->data) scratch->data = own_part(scratch, worker.workers, worker.worker);
  ledger_branch(&worker.ledger);
  omp_set_num_threads(1);
  visit_share(&worker, axis, visit);
  ledger_stop(&worker.ledger);
#pragma omp critical
  ledger_add_branch(&worker.ledger, sum);
}

void solver_each_block(Solver *solver, int axis, BlockVisit *visit) {
  if (solver->is_planning || !solver->backend.uses_host_memory) {
    visit_blocks(solver, axis, solver->part.own, visit);
    return;
  }
  Phases sum = {0};
  const double start = ledger_pause(&solver->ledger);
  static const char *const regions[] = {"x-blocks", "y-blocks", "z-blocks"};
  const bool is_timed_step = solver->ledger.runtime != NULL;
  if (is_timed_step) region_begin(regions[axis]);  // the threads' phases overlap, so they share one
#pragma omp parallel
  work_on_blocks(solver, axis, visit, &sum);
  if (is_timed_step) region_end(regions[axis]);
  ledger_resume(&solver->ledger, &sum, start);
}
