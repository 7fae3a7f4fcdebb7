// How a warp moves arrays of structs in whole cache lines.
//
// A segment is a few structs that are neighbours along x, and as many neighbouring lanes. If each
// lane loaded its own struct, every access would touch all of the segment's cache lines. So the
// lanes take neighbouring numbers, and five shuffles then hand each lane its own point. A Five is
// called `spread` while it holds the numbers as they were loaded.
//
// The width is a power of two, and so shares no factor with five. A lane therefore gets one number
// of each component, and each shuffle can serve one component.
#pragma once

#include "sp/cuda/real.cuh"
#include "sp/formulas/residual.h"

// Returns v with component m moved to (m + shift) % 5. It has no variable index, so the values stay
// in registers.
INLINE Five rotated(Five v, unsigned shift) {
  UNROLL
  for (int step = 1; step < COMPONENTS; step *= 2) {
    const Five before = v;
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      v.c[m] = shift & step ? before.c[(m + COMPONENTS - step) % COMPONENTS] : before.c[m];
    }
  }
  return v;
}

// All the lanes of a warp must call gather() and scatter() together.
struct Segment {
  Site first;
  int width;
  int points;  // that lie in the box; the lanes beyond them repeat the last

  static __device__ __forceinline__ Segment starting_at(Site first, int width, const Box &box) {
    return {first, width, min_int(box.hi[X] - first.at[X], width)};
  }

  __device__ __forceinline__ int lane() const { return (int)threadIdx.x & (width - 1); }
  __device__ __forceinline__ int point() const { return min_int(lane(), points - 1); }
  __device__ __forceinline__ Site site() const { return site_moved(first, X, point()); }

  __device__ __forceinline__ Segment moved(int axis, int distance) const {
    return {site_moved(first, axis, distance), width, points};
  }

  // Which of the segment's numbers this lane moves in its nth access. It belongs to the component
  // (n + lane) % 5, since the fourth power of the width leaves the remainder 1.
  __device__ __forceinline__ int index(int n) const {
    return width * (n * width * width * width % COMPONENTS) + lane();
  }

  __device__ __forceinline__ Five load(const Field &field) const {
    const number *numbers = address(&field, first, 0);
    Five spread = {};
    UNROLL
    for (int n = 0; n < COMPONENTS; n++) {
      if (index(n) < COMPONENTS * points) spread.c[n] = numbers[index(n)];
    }
    return spread;
  }

  __device__ __forceinline__ void store(const Field &field, Five spread) const {
    number *numbers = address(&field, first, 0);
    UNROLL
    for (int n = 0; n < COMPONENTS; n++) {
      if (index(n) < COMPONENTS * points) numbers[index(n)] = spread.c[n];
    }
  }

  __device__ __forceinline__ Five gather(Five spread) const {
    Five own = rotated(spread, lane() % COMPONENTS);
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      own.c[m] = shuffle_from(own.c[m], (COMPONENTS * point() + m) & (width - 1), width);
    }
    return own;
  }

  __device__ __forceinline__ Five scatter(Five own) const {
    constexpr int FIFTH = 13;  // 5 * 13 leaves the remainder 1 for every width up to 64
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      own.c[m] = shuffle_from(own.c[m], FIFTH * (lane() - m) & (width - 1), width);
    }
    return rotated(own, (COMPONENTS - lane() % COMPONENTS) % COMPONENTS);
  }
};

// In every other layout, a lane moves its own point. This does so with the functions of a Segment.
struct LonePoint {
  Site first;

  __device__ __forceinline__ Site site() const { return first; }

  __device__ __forceinline__ LonePoint moved(int axis, int distance) const {
    return {site_moved(first, axis, distance)};
  }

  __device__ __forceinline__ Five load(const Field &field) const {
    return load_five(&field, first);
  }

  __device__ __forceinline__ void store(const Field &field, Five own) const {
    store_five(&field, first, own);
  }

  __device__ __forceinline__ Five gather(Five own) const { return own; }
  __device__ __forceinline__ Five scatter(Five own) const { return own; }
};

// `mover` is a Segment or a LonePoint. Returns f + L(U) at the lane's point, and sets `here` to its
// flow. The forcing and the far neighbours add alike to every component, so they are summed while
// they are spread. All loads come before the first shuffle, so that they are in flight together.
template <typename Mover>
INLINE Five stencil_residual(const Mover &mover, const Constants &constants, const Field &state,
                             const Field &forcing, Flow *here) {
  Five sum = mover.load(forcing), before[AXES], after[AXES];
  const Five own = mover.load(state);
  UNROLL
  for (int axis = X; axis <= Z; axis++) {
    sum = add_far_neighbours(sum, mover.moved(axis, -2).load(state),
                             mover.moved(axis, 2).load(state));
  }
  UNROLL
  for (int axis = X; axis <= Z; axis++) {
    before[axis] = mover.moved(axis, -1).load(state);
    after[axis] = mover.moved(axis, 1).load(state);
  }
  sum = mover.gather(sum);
  real centre = 0;
  UNROLL
  for (int axis = X; axis <= Z; axis++) {
    const Stencil *stencil = &constants.stencil[axis];
    const Flow behind = flow_of(mover.gather(before[axis]));
    sum = add_neighbour(sum, &behind, stencil, axis, stencil->convection);
    const Flow ahead = flow_of(mover.gather(after[axis]));
    sum = add_neighbour(sum, &ahead, stencil, axis, -stencil->convection);
    centre += own_dissipation(coordinate(mover.site(), axis), stencil->rows);
  }
  *here = flow_of(mover.gather(own));
  return add_centre(sum, here, &constants, centre);
}
