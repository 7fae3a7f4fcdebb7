// The solver's arrays: sized while it is planned, then allocated.
#include <stdlib.h>

#include "common/fail.h"
#include "sp/solver/solver.h"

// Each array is shifted by a different amount. Arrays that start at the same offset within a page
// would compete for the same cache sets.
static size_t skew(int name) { return (size_t)name * 11 * GPU_CACHE_LINE; }

static size_t allocated_size(const Solver *solver, int name) {
  size_t size = solver->arrays[name].size;
  return size ? skew(name) + size + READ_AHEAD : 0;
}

static size_t staging_size(const Solver *solver, int name) {
  return solver->method.stages_messages && name >= MESSAGE_ARRAY ? solver->arrays[name].size : 0;
}

static double total_bytes(const Solver *solver, size_t (*size)(const Solver *, int)) {
  double numbers = 0;
  for (int name = 0; name < ARRAYS; name++) numbers += (double)size(solver, name);
  return numbers * sizeof(number);
}

double solver_bytes(const Solver *solver) { return total_bytes(solver, allocated_size); }

double solver_staging_bytes(const Solver *solver) { return total_bytes(solver, staging_size); }

number *solver_array(Solver *solver, int name, size_t numbers) {
  if (name < 0 || name >= ARRAYS) {
    fail(EXIT_BAD_INPUT, "strategy %s: there is no array %d; a strategy has %d, from WORK_ARRAY on",
         solver->method.strategy->name, name, WORK_ARRAYS);
  }
  Array *array = &solver->arrays[name];
  if (numbers > array->size) {
    if (!solver->is_planning) fail(EXIT_MACHINE, "array %d is longer than planned", name);
    array->size = numbers;
  }
  return array->data;
}

static bool has_array_for_each_component(const Layout *layout) {
  return layout->component > layout->stride[layout_order(layout).axis[2]];
}

Field solver_field(Solver *solver, int name, Layout layout) {
  layout.array = 1 + name;
  number *data = solver_array(solver, name, layout.size);
  if (solver->is_planning && has_array_for_each_component(&layout)) {
    solver->arrays[name].component = (size_t)layout.component;
  }
  return (Field){data, layout};
}

void solver_allocate(Solver *solver) {
  const Runtime *runtime = solver->backend.runtime;
  for (int name = 0; name < ARRAYS; name++) {
    Array *array = &solver->arrays[name];
    if (!array->size) continue;
    // The kernels share out a layout's slowest axis, so each thread has a slice of each component.
    const size_t size = allocated_size(solver, name);
    const bool is_in_parts = array->component && array->component <= size;
    array->memory = runtime->allocate(size, is_in_parts ? array->component : size);
    array->data = array->memory + skew(name);
    if (staging_size(solver, name)) array->staging = runtime->allocate_staging(array->size);
  }
  solver->is_planning = false;
}

void solver_free(Solver *solver) {
  for (Array *array = solver->arrays; array < solver->arrays + ARRAYS; array++) {
    if (array->memory) solver->backend.runtime->release(array->memory);
    if (array->staging) solver->backend.runtime->release_staging(array->staging);
  }
  free(solver);
}
