// The variant `marching`: eight lanes, one for each point of a brick, march along x and form the
// right-hand side of the class's tile.
//
// A lane loads only its own place in each brick: in this one and in the six around it, where its
// far neighbours lie. A point's two nearest neighbours along an axis are then both with one lane,
// that of the brick's other point, which sends their share of the sum. The bricks behind and ahead
// stay in registers. So a march loads each point once, and derives it once at most.
#include "sp/cuda/class_shape.cuh"

namespace {

constexpr int MARCHES = ClassShape::THREADS / BRICK_POINTS;
constexpr int MARCH_BRICKS = (TILE_ROWS / 2 + MARCHES - 1) / MARCHES;

struct DerivedPoint {
  Five u;
  Derived derived;
};

INLINE DerivedPoint derived_point(Five u) { return {u, derived_from(u)}; }

INLINE Flow flow_at(DerivedPoint point) { return flow_with(point.u, point.derived); }

// Adds the nearest neighbours along `axis`. The brick's other point lies between `here` and
// `beyond`, and its lane has this point's neighbours in the same way.
INLINE Five add_neighbours(Five sum, const Stencil &stencil, int axis, int row, const Flow &here,
                           const Flow &beyond) {
  const bool is_before = row % 2 == 0;
  const Dissipation weights = dissipation_at((real)(row ^ 1), stencil.rows);
  const number convection = is_before ? stencil.convection : -stencil.convection;
  Five share = add_neighbour(five_zeros(), &here, &stencil, axis, convection,
                             is_before ? weights.before : weights.after);
  share = add_neighbour(share, &beyond, &stencil, axis, -convection,
                        is_before ? weights.after : weights.before);
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) sum.c[m] += shuffle_xor(share.c[m], 1 << axis);
  return sum;
}

// Calls visit(row, residual, flow) at `first`, and at the same place of the next bricks. Bit a of
// a lane's number is the parity of its site along axis a. Outside the interior, values may be NaN.
template <typename Visit>
INLINE void march(const PointJob &job, Site first, Visit visit) {
  const Field state = as_bricks(job.state.data, job.state.layout);
  const Field forcing = as_bricks(job.forcing.data, job.state.layout);
  // The fields end one brick after the last that has an interior point.
  const int last_row = ((job.constants.stencil[X].rows - 1) & ~1) + first.at[X] % 2;
  Site site = first;
  site.at[X] = min_int(site.at[X], last_row);
  DerivedPoint behind = derived_point(load_five(&state, site_moved(site, X, -2)));
  DerivedPoint own = derived_point(load_five(&state, site));

  _Pragma("unroll 1") for (int brick = 0; brick < MARCH_BRICKS; brick++) {
    Five before[AXES], after[AXES], sum = load_five(&forcing, site);
    UNROLL
    for (int axis = X; axis <= Z; axis++) {  // all loads are in flight before the first shuffle
      before[axis] = axis == X ? behind.u : load_five(&state, site_moved(site, axis, -2));
      after[axis] = load_five(&state, site_moved(site, axis, 2));
    }
    const DerivedPoint ahead = derived_point(after[X]);
    const Flow here = flow_at(own);
    real centre = 0;
    UNROLL
    for (int axis = X; axis <= Z; axis++) {
      const Stencil &stencil = job.constants.stencil[axis];
      const Dissipation weights = dissipation_at(coordinate(site, axis), stencil.rows);
      const bool is_odd = first.at[axis] % 2;
      const Flow beyond = axis == X ? flow_at(is_odd ? behind : ahead)
                                    : flow_of(is_odd ? before[axis] : after[axis]);
      sum = add_far_neighbour(sum, before[axis], weights.far_before);
      sum = add_far_neighbour(sum, after[axis], weights.far_after);
      sum = add_neighbours(sum, stencil, axis, site.at[axis], here, beyond);
      centre += weights.centre;
    }
    visit(first.at[X] + 2 * brick, add_centre(sum, &here, &job.constants, centre), here);
    behind = own, own = ahead;
    site.at[X] = min_int(site.at[X] + 2, last_row);
  }
}

// A line outside the box is marched like the others, since they need its points. It is not stored.
INLINE void stage_by_marching(const LineTile<X, ClassShape> &tile, const PointJob &job,
                              number *shared) {
  auto first_row = [](int thread) { return thread / BRICK_POINTS * 2 * MARCH_BRICKS + thread % 2; };
  const int thread = (int)threadIdx.x, line = thread % BRICK_POINTS / 2;
  if (first_row(from_first_lane(thread)) >= TILE_ROWS) return;
  const Site corner = tile.point(0).site;
  const Site first = {
      {first_row(thread), (corner.at[Y] & ~1) + line % 2, (corner.at[Z] & ~1) + line / 2}};
  const Band &band = job.constants.band[X];
  march(job, first, [&](int row, Five residual, const Flow &here) {
    if (row < band.rows) {
      stage<ClassShape>(shared + tile.place(line, row),
                        solver_variables(residual, &here, job.constants.dt), here, band, X);
    } else if (row < TILE_ROWS) {
      stage<ClassShape>(shared + tile.place(line, row), five_zeros(), boundary_column());
    }
  });
}

__global__ void LAUNCH_BOUNDS(ClassShape::THREADS, ClassShape::BLOCKS)
    fused_marching_kernel(const __grid_constant__ PointJob job) {
  SHARED_NUMBERS(shared);
  const ClassShape shape;
  const LineTile<X, ClassShape> tile = {shape, job.box, tile_serial(X)};
  stage_by_marching(tile, job, shared);
  await_staging();
  solve_and_store(tile, pass_along(job, X), shared);
}

}  // namespace

C_LINKAGE void cuda_run_marching(const FusedJob *job) {
  const PointJob &points = job->points;
  launch_tiles<fused_marching_kernel, X>(ClassShape(), points.box, ClassShape::BYTES, points);
}
