#include "sp/solver/halo.h"

#include "sp/solver/messages.h"

enum { MOST_FACES = 4 };

// The layers that go to each neighbour, and those that come from it.
typedef struct {
  Box inner[MOST_FACES], outer[MOST_FACES];
  Swap swaps[MOST_FACES];
  int count;
} Faces;

static Faces faces_of(const Decomposition *part) {
  Faces faces = {0};
  for (int axis = Y; axis <= Z; axis++) {
    for (int side = -1; side <= 1; side += 2) {
      if (!has_neighbour(part, axis, side)) continue;
      const int n = faces.count++, array = MESSAGE_ARRAY + 2 * n;
      const int first = side < 0 ? part->own.lo[axis] : part->own.hi[axis] - HALO;
      faces.inner[n] = box_with(part->own, axis, first, first + HALO);
      faces.outer[n] = box_with(part->own, axis, first + side * HALO, first + (side + 1) * HALO);
      const size_t numbers = COMPONENTS * box_points(faces.inner[n]);
      faces.swaps[n] =
          (Swap){axis, part->place[axis] + side, {array, 0, numbers}, {array + 1, 0, numbers}};
    }
  }
  return faces;
}

static Field packed(Solver *solver, Stretch stretch, Box box, int axis) {
  return solver_field(solver, stretch.array, layout_message(box, COMPONENTS, axis));
}

void halo_start(Solver *solver) {
  const Faces faces = faces_of(&solver->part);
  for (int n = 0; n < faces.count; n++) {
    const Swap *swap = &faces.swaps[n];
    const Move pack = {solver->state, packed(solver, swap->sent, faces.inner[n], swap->axis),
                       COMPONENTS};
    solver_copy(solver, "halo-pack", copy_job(faces.inner[n], &pack, 1, 0));
  }
  if (faces.count) swaps_start(solver, "halo", faces.swaps, faces.count);
}

void halo_finish(Solver *solver) {
  const Faces faces = faces_of(&solver->part);
  if (faces.count) swaps_finish(solver, "halo", faces.swaps, faces.count);
  for (int n = 0; n < faces.count; n++) {
    const Swap *swap = &faces.swaps[n];
    const Move unpack = {packed(solver, swap->received, faces.outer[n], swap->axis), solver->state,
                         COMPONENTS};
    solver_copy(solver, "halo-unpack", copy_job(faces.outer[n], &unpack, 1, 0));
  }
}
