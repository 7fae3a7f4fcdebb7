// Only the first rank runs the reference solver, which needs the whole grid. After each step the
// others send it their pieces, and it tells them what it found.
#include "verify/check.h"

#include <math.h>
#include <stdlib.h>

#include "common/fail.h"
#include "common/team.h"
#include "verify/reference.h"

// These ask the solver and not the team, since in a trial each rank has a whole problem to itself.
static int ranks_of(const Decomposition *part) { return part->ranks[Y] * part->ranks[Z]; }
static bool is_first(const Decomposition *part) { return !part->place[Y] && !part->place[Z]; }

// A rank's points and the boundary beside them, where a stray store may land. The first rank has
// the largest piece.
static Box piece_of(const Decomposition *part) {
  Box piece = part->own;
  for (int axis = 0; axis < AXES; axis++) {
    if (!has_neighbour(part, axis, -1)) piece.lo[axis]--;
    if (!has_neighbour(part, axis, +1)) piece.hi[axis]++;
  }
  return piece;
}

static size_t message_numbers(const Decomposition *part) {
  return ranks_of(part) > 1 ? layout_structs(piece_of(part)).size : 0;
}

double check_bytes(const Problem *problem, const Solver *solver) {
  const size_t numbers = solver->state.layout.size + message_numbers(&solver->part);
  return (is_first(&solver->part) ? reference_bytes(problem) : 0) +
         (double)numbers * sizeof(number);
}

// In single precision, the limit must allow for rounding. That grows with the stencil's largest
// weight times the time step, which is proportional to dt times the square of the side.
double check_tolerance(const Problem *problem) {
  if (!IS_SINGLE) return 1e-10;
  const double side = max_int(max_int(problem->grid[X], problem->grid[Y]), problem->grid[Z]);
  return 2e-5 * (5 + fmin(problem->dt * side * side, 500));
}

#define FOR_VALUES(at, m, box)                                                \
  for (int(at)[AXES] = {0, 0, (box).lo[Z]}; (at)[Z] < (box).hi[Z]; (at)[Z]++) \
    for ((at)[Y] = (box).lo[Y]; (at)[Y] < (box).hi[Y]; (at)[Y]++)             \
      for ((at)[X] = (box).lo[X]; (at)[X] < (box).hi[X]; (at)[X]++)           \
        for (int(m) = 0; (m) < COMPONENTS; (m)++)

static void transfer(Message message) {
  team_start_messages(&message, 1);
  team_finish_messages();
}

static void send_piece(Field state, Box piece, number *message) {
  const Layout packed = layout_structs(piece);
  FOR_VALUES(at, m, piece) {
    message[layout_offset(&packed, m, at)] = state.data[layout_offset(&state.layout, m, at)];
  }
  transfer((Message){.rank = 0, .is_sent = true, .data = message, .numbers = packed.size});
}

static Field receive_piece(int rank, Box piece, number *message) {
  const Layout packed = layout_structs(piece);
  transfer((Message){.rank = rank, .data = message, .numbers = packed.size});
  return (Field){message, packed};
}

static bool comes_before(const int a[AXES], const int b[AXES]) {
  int axis = Z;
  while (axis > X && a[axis] == b[axis]) axis--;
  return a[axis] < b[axis];
}

// Keeps the difference that comes first in the whole grid, so that the rank count does not matter.
static void compare(Check *check, const Problem *problem, Field state, Box piece,
                    const Reference *reference) {
  const double tolerance = check_tolerance(problem);
  FOR_VALUES(at, m, piece) {
    const int point[AXES] = {at[X] + 1, at[Y] + 1, at[Z] + 1};
    const double value = state.data[layout_offset(&state.layout, m, at)];
    const double expected = reference_state(reference, point)[m];
    const double difference = fabs(value - expected) / fmax(fabs(expected), 1);
    if (difference <= tolerance) {
      check->largest = fmax(check->largest, difference);
    } else if (!check->differs || comes_before(point, check->point)) {
      *check = (Check){.differs = true,
                       .largest = check->largest,
                       .step = check->step,
                       .point = {point[X], point[Y], point[Z]},
                       .component = m,
                       .computed = value,
                       .expected = expected};
    }
  }
}

Check check_against_reference(const Problem *problem, Solver *solver) {
  const Decomposition *part = &solver->part;
  Reference *reference = is_first(part) ? reference_start(problem) : NULL;
  Field copy = {allocate_or_fail(solver->state.layout.size, sizeof(number)), solver->state.layout};
  number *message = allocate_or_fail(message_numbers(part), sizeof(number));
  if (ranks_of(part) > 1) team_barrier();  // a rank that could not allocate ends the others here
  Check check = {0};
  solver_reset(solver);
  for (;; check.step++) {
    solver->backend.runtime->copy(copy.data, solver->state.data, copy.layout.size);
    solver->backend.runtime->finish();
    if (reference) {
      for (int rank = 0; rank < ranks_of(part); rank++) {
        const Decomposition other = decomposition_for(problem, part->ranks, rank);
        const Box piece = piece_of(&other);
        compare(&check, problem, rank ? receive_piece(rank, piece, message) : copy, piece,
                reference);
      }
    } else {
      send_piece(copy, piece_of(part), message);
    }
    if (ranks_of(part) > 1) team_broadcast(&check, sizeof check);
    if (check.differs || check.step == problem->steps) break;
    solver_step(solver);
    if (reference) reference_step(reference);
  }
  free(message);
  free(copy.data);
  if (reference) reference_free(reference);
  return check;
}
