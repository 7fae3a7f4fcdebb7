// Eight lanes, one for each point of a brick, march along x and form the right-hand side of the
// class's line group.
//
// Each lane has a fixed place in the 2x2x2 brick. It loads only that place, in the current brick
// and in the six around it, which gives it the stencil's points at distance 2. The two points at
// distance 1 along an axis both belong to one other lane: that of the brick's other point along the
// axis. That lane computes their share of the sum, and sends it by a shuffle. The bricks behind and
// ahead stay in registers. So a march loads each point once, and computes its Derived once at most.
#pragma once

#include "sp/cuda/class_shape.cuh"

constexpr int MARCHES = ClassShape::THREADS / BRICK_POINTS;
constexpr int MARCH_BRICKS = (GROUP_ROWS / 2 + MARCHES - 1) / MARCHES;

struct DerivedPoint {
  Five u;
  Derived derived;
};

INLINE DerivedPoint derived_point(Five u) { return {u, derived_from(u)}; }

INLINE Flow flow_at(DerivedPoint point) { return flow_with(point.u, point.derived); }

// Adds the share of the two nearest neighbours along `axis`. The brick's other point lies between
// `here` and `beyond`, so this lane computes that point's share. The other lane does the same for
// this point, and the two swap their results.
INLINE Five add_neighbours(Five sum, const Stencil &stencil, int axis, bool is_odd,
                           const Flow &here, const Flow &beyond) {
  const number convection = is_odd ? -stencil.convection : stencil.convection;
  Five share = add_neighbour(five_zeros(), &here, &stencil, axis, convection);
  share = add_neighbour(share, &beyond, &stencil, axis, -convection);
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] += shuffle_xor(share.c[m], 1 << axis);
  return sum;
}

// The points that one lane visits. Bit a of the lane's number is the parity of their coordinate
// along axis a. A line outside the box is marched too, since the other lines need its points, but
// its result is not stored.
struct March {
  int line, last_row;
  Site first;

  static __device__ __forceinline__ int first_row(int thread) {
    return thread / BRICK_POINTS * 2 * MARCH_BRICKS + thread % 2;
  }

  static __device__ __forceinline__ bool is_warp_idle() {
    return first_row(from_first_lane((int)threadIdx.x)) >= GROUP_ROWS;
  }

  template <typename Group>
  __device__ __forceinline__ explicit March(const Group &group) {
    const int thread = (int)group.thread;
    const Site corner = group.point(0).site;
    line = thread % BRICK_POINTS / 2;
    // The fields end one brick after the last that has an interior point.
    last_row = ((group.box.hi[X] - 1) & ~1) + thread % 2;
    first = {{first_row(thread), (corner.at[Y] & ~1) + line % 2, (corner.at[Z] & ~1) + line / 2}};
  }

  __device__ __forceinline__ Site site(int brick) const {
    return {{min_int(first.at[X] + 2 * brick, last_row), first.at[Y], first.at[Z]}};
  }
};

// What a lane loads for each brick.
struct Surroundings {
  Five forcing, before[AXES], after[AXES];
};

// The x pass runs backwards, so no earlier line group has brought these two into the L2 cache.
INLINE void load_uncached(Surroundings &around, const Pass &pass, Site site) {
  around.forcing = load_five(&pass.forcing, site);
  around.before[Z] = load_five(&pass.state, site_moved(site, Z, -2));
}

INLINE void load_cached(Surroundings &around, const Pass &pass, Site site) {
  around.before[Y] = load_five(&pass.state, site_moved(site, Y, -2));
  UNROLL
  for (int axis = X; axis <= Z; axis++) {
    around.after[axis] = load_five(&pass.state, site_moved(site, axis, 2));
  }
}

// Outside the interior, the result may be NaN.
INLINE Five residual_of(const Constants &constants, Site site, const Surroundings &around,
                        const DerivedPoint &behind, const Flow &here, const DerivedPoint &ahead) {
  Five sum = around.forcing;
  real centre = 0;
  UNROLL
  for (int axis = X; axis <= Z; axis++) {
    const Stencil &stencil = constants.stencil[axis];
    const bool is_odd = threadIdx.x >> axis & 1;
    const Five before = axis == X ? behind.u : around.before[axis], after = around.after[axis];
    const Flow beyond =
        axis == X ? flow_at(is_odd ? behind : ahead) : flow_of(is_odd ? before : after);
    sum = add_far_neighbours(sum, before, after);
    sum = add_neighbours(sum, stencil, axis, is_odd, here, beyond);
    centre += own_dissipation(coordinate(site, axis), stencil.rows);
  }
  return add_centre(sum, &here, &constants, centre);
}

// Forms the line group's right-hand side in shared memory. get_uncached(surroundings, brick, site)
// must supply the values that load_uncached() loads.
template <typename Group, typename GetUncached>
INLINE void stage_by_marching(const Group &group, const Pass &pass, const Constants &constants,
                              number *shared, GetUncached get_uncached) {
  if (March::is_warp_idle()) return;
  const March march(group);
  Surroundings around;
  auto load_around = [&](int brick) INLINED {
    load_cached(around, pass, march.site(brick));
    get_uncached(around, brick, march.site(brick));
  };
  const Five first = load_five(&pass.state, march.site(0));
  const Five before_first = load_five(&pass.state, site_moved(march.site(0), X, -2));
  load_around(0);
  DerivedPoint behind = derived_point(before_first), own = derived_point(first);

  _Pragma("unroll 1") for (int brick = 0; brick < MARCH_BRICKS; brick++) {
    const DerivedPoint ahead = derived_point(around.after[X]);
    const Flow here = flow_at(own);
    const Five residual = residual_of(constants, march.site(brick), around, behind, here, ahead);
    const int row = march.first.at[X] + 2 * brick;
    number *place = shared + group.place(march.line, row);
    if (row < pass.band.rows) {
      stage<ClassShape>(place, solver_variables(residual, &here, constants.scale), here, pass.band,
                        X);
    } else if (row < GROUP_ROWS) {
      stage<ClassShape>(place, five_zeros(), boundary_column());
    }
    behind = own;
    own = ahead;
    // The next brick's loads are issued in this iteration, where the compiler cannot move them down
    // to their uses. So they are all in flight together, and a brick waits for memory only once.
    if (brick + 1 < MARCH_BRICKS) load_around(brick + 1);
  }
}
