// A line group is a few neighbouring lines, in shared memory in solver-major order.
// One block loads it, solves it there and stores it, so no factor goes to device memory.
//
// A Shape gives the numbers of lines and chunks, and their places in shared memory. Each Shape has
// its own overload of solve_group().
#pragma once

#include "sp/cuda/chunk_solver.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/segment.cuh"
#include "sp/cuda/storage.cuh"
#include "sp/kernels/point_kernels.h"

// Successive threads take points that are neighbours in memory. In bricks those are the points of a
// row, one from each line. Structs and planar are contiguous along x. There, a group of y or z
// lines lies side by side along x, and threads take x lines a cache line at a time.
template <int AXIS, typename Shape, Storage STORAGE = BRICKS>
struct LineGroup {
  static constexpr int FAST = AXIS == X ? Y : X, SLOW = AXIS == Z ? Y : Z;
  static constexpr bool IN_BRICKS = is_in_bricks(STORAGE);
  static constexpr bool IS_FLAT = !IN_BRICKS && AXIS != X;
  static constexpr unsigned ROWS_TOGETHER = !IN_BRICKS && AXIS == X ? GPU_CACHE_LINE : 1;
  const Shape &shape;
  const Box &box;
  unsigned serial, thread;

  struct Point {
    Site site;  // always inside the box: padding repeats a real point
    int place;  // in shared memory
    bool is_padding;
    bool has_place;  // it lacks one if it only fills the last warp, or the last cache line
    unsigned index;
  };

  // The number of lines along `axis`, which is FAST or SLOW. Unless the group is flat, four lines
  // lie 2x2, as in a brick, and a larger group extends along FAST.
  __host__ __device__ int side(int axis) const {
    int height = !IS_FLAT && shape.lines >= 4 ? 2 : 1;
    return axis == SLOW ? height : shape.lines / height;
  }

  // Line groups are aligned with the bricks, so those at the edge of a box may have fewer lines.
  __host__ __device__ int start(int axis) const {
    return side(axis) > 1 ? box.lo[axis] & ~1 : box.lo[axis];
  }

  __host__ __device__ unsigned groups_along(int axis) const {
    return (unsigned)(box.hi[axis] - start(axis) + side(axis) - 1) / (unsigned)side(axis);
  }

  size_t count() const {
    const bool is_empty = box_extent(&box, FAST) <= 0 || box_extent(&box, SLOW) <= 0;
    return is_empty ? 0 : (size_t)groups_along(FAST) * groups_along(SLOW);
  }

  __device__ __forceinline__ unsigned rows() const { return shape.chunks * Shape::CHUNK_ROWS; }

  __device__ __forceinline__ unsigned points() const {
    if (IN_BRICKS) return shape.lines * rows();
    const unsigned points =
        shape.lines * ((rows() + ROWS_TOGETHER - 1) / ROWS_TOGETHER * ROWS_TOGETHER);
    return (points + WARP - 1) / WARP * WARP;  // a warp's lanes shuffle together
  }

  __device__ __forceinline__ Piece piece(const Band &band) const {
    return Shape::TAKES_PIECES ? Piece{box.lo[AXIS], box.hi[AXIS]} : Piece{0, band.rows};
  }

  __device__ __forceinline__ int place(unsigned line, unsigned row) const {
    return (int)(line * shape.line_pitch + row / Shape::CHUNK_ROWS * Shape::CHUNK_PITCH +
                 row % Shape::CHUNK_ROWS);
  }

  __device__ __forceinline__ Point point(unsigned index) const {
    const unsigned across = groups_along(FAST), turn = index / ROWS_TOGETHER;
    const unsigned line = turn & (shape.lines - 1);
    const unsigned row = (turn >> shape.line_bits()) * ROWS_TOGETHER + index % ROWS_TOGETHER;
    Site wanted;
    wanted.at[AXIS] = (Shape::TAKES_PIECES ? box.lo[AXIS] : 0) + (int)row;
    wanted.at[FAST] = start(FAST) + (int)(serial % across * side(FAST) +
                                          (IS_FLAT ? line : line / 4 * 2 + line % 2));
    wanted.at[SLOW] =
        start(SLOW) + (int)(serial / across * side(SLOW) + (IS_FLAT ? 0 : line / 2 % 2));
    Point p = {{}, place(line, row), false, IN_BRICKS || row < rows(), index};
    UNROLL
    for (int a = 0; a < AXES; a++) {
      p.site.at[a] = min_int(max_int(wanted.at[a], box.lo[a]), box.hi[a] - 1);
      p.is_padding |= p.site.at[a] != wanted.at[a];
    }
    return p;
  }

  // The Segment or LonePoint that loads a point. One that is all padding repeats real points.
  __device__ __forceinline__ auto mover(const Point &p) const {
    if constexpr (STORAGE == STRUCTS) {
      return Segment::starting_at(first_of_segment(p).site, segment_width(), box);
    } else {
      return LonePoint{p.site};
    }
  }

  __device__ __forceinline__ int segment_width() const {
    return AXIS == X ? ROWS_TOGETHER : shape.lines;
  }

  __device__ __forceinline__ Point first_of_segment(const Point &p) const {
    return point(p.index & ~(segment_width() - 1U));
  }

  // Stores nothing of the padding. The lanes of a warp call this together.
  __device__ __forceinline__ void store(const Field &field, const Point &p, Five value) const {
    value = mover(p).scatter(value);
    if (!(STORAGE == STRUCTS ? first_of_segment(p) : p).is_padding) mover(p).store(field, value);
  }

  // The thread whose point decides whether this one has a point left. If the compiler cannot see
  // that a warp stays together, it makes a second copy of the code around each shuffle.
  __device__ __forceinline__ unsigned deciding_thread() const {
    return STORAGE == STRUCTS ? from_first_lane((int)thread) : thread;
  }

  // Calls visit(first index) for each batch, which is as many points as the threads can hold in
  // registers. The last batch goes first, since its padding repeats real points, and must read them
  // before another batch has updated them.
  template <typename Visit>
  __device__ __forceinline__ void each_batch(Visit visit) const {
    const unsigned size = Shape::ROUNDS * shape.threads();
    _Pragma("unroll 1") for (unsigned batch = (points() + size - 1) / size; batch-- > 0;) {
      visit(batch * size);
    }
  }

  // Calls visit(round, point) for this thread's points in a batch. The last round comes first: it
  // lies behind a branch, and the compiler would move its loads past the use of earlier ones.
  template <typename Visit>
  __device__ __forceinline__ void each_point(unsigned first, Visit visit) const {
    const unsigned lead = deciding_thread();
    UNROLL
    for (int round = Shape::ROUNDS - 1; round >= 0; round--) {
      unsigned base = first + round * shape.threads(), index = base + thread;
      if (base + shape.threads() <= points() || base + lead < points()) visit(round, point(index));
    }
  }
};

template <typename Shape>
INLINE void stage(number *place, Five waves, Column column) {
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) place[m * Shape::QUANTITY_PITCH] = waves.c[m];
  place[BELOW_QUANTITY * Shape::QUANTITY_PITCH] = column.below;
  place[ABOVE_QUANTITY * Shape::QUANTITY_PITCH] = column.above;
  place[SOUND_QUANTITY * Shape::QUANTITY_PITCH] = column.sound;
}

template <typename Shape>
INLINE void stage(number *place, Five w, const Flow &flow, const Band &band, int axis) {
  stage<Shape>(place, split_waves(w, axis), column_of_flow(&band, &flow, axis));
}

template <typename Shape>
INLINE Five unstage(const number *place, int axis) {
  Five waves;
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) waves.c[m] = place[m * Shape::QUANTITY_PITCH];
  return merge_waves(waves, axis);
}

// What a pass along `axis` works on. If the fields' axes are permuted, `axis` is still the grid's
// own axis, and may differ from the line group's AXIS.
struct Pass {
  const Band &band;
  Field state, forcing, rhs;
  int axis;
  bool updates_state;
};

template <Storage STORAGE>
INLINE Pass pass_along(const PointJob &job, int axis) {
  const Field state = as_resident<STORAGE>(job.state);
  return {job.constants.band[axis],     state, {job.forcing.data, state.layout},
          {job.rhs.data, state.layout}, axis,  axis == Z};
}

template <typename Shape, Storage STORAGE>
INLINE void stage_right_side(const LineGroup<X, Shape, STORAGE> &group, const Pass &pass,
                             const Constants &constants, number *shared) {
  const unsigned lead = group.deciding_thread();
  _Pragma("unroll 1") for (unsigned base = 0; base + lead < group.points();
                           base += group.shape.threads()) {
    auto p = group.point(base + group.thread);
    Flow here;
    const Five residual =
        stencil_residual(group.mover(p), constants, pass.state, pass.forcing, &here);
    if (!p.has_place) continue;
    stage<Shape>(shared + p.place, solver_variables(residual, &here, constants.scale), here,
                 pass.band, X);
  }
}

template <typename Shape>
INLINE void stage_point(number *place, const Pass &pass, Five u, Five w) {
  const Flow flow = flow_of(normal_last(u, pass.axis));
  stage<Shape>(place, split_waves(w, pass.axis), column_of_flow(&pass.band, &flow, Z));
}

template <int AXIS, typename Shape, Storage STORAGE>
INLINE void stage_lines(const LineGroup<AXIS, Shape, STORAGE> &group, const Pass &pass,
                        number *shared) {
  group.each_batch([&](unsigned first) INLINED {
    Five u[Shape::ROUNDS], w[Shape::ROUNDS];  // all loads are in flight before the first is needed
    group.each_point(first, [&](int n, auto p) INLINED {
      u[n] = group.mover(p).load(pass.state);
      w[n] = group.mover(p).load(pass.rhs);
    });
    group.each_point(first, [&](int n, auto p) INLINED {
      const Five state = group.mover(p).gather(u[n]), rhs = group.mover(p).gather(w[n]);
      if (p.has_place) stage_point<Shape>(shared + p.place, pass, state, rhs);
    });
  });
}

INLINE void await_staging() {
  __syncthreads();  // a chunk's rows were staged by many threads
}

// Follows await_staging().
template <int AXIS, typename Shape, Storage STORAGE>
INLINE void solve_and_store(const LineGroup<AXIS, Shape, STORAGE> &group, const Pass &pass,
                            number *shared) {
  solve_group(group, pass.band, shared);
  group.each_batch([&](unsigned first) INLINED {
    // Reading the state again is cheaper than holding it in registers through the solve.
    Five u[Shape::ROUNDS] = {};
    if (pass.updates_state) {
      group.each_point(first,
                       [&](int n, auto p) INLINED { u[n] = group.mover(p).load(pass.state); });
    }
    __syncthreads();  // other threads solved a point's waves, and padding reads the state
    group.each_point(first, [&](int n, auto p) INLINED {
      if (STORAGE != STRUCTS && p.is_padding) return;  // on structs, it takes part in the shuffles
      const Five w = unstage<Shape>(shared + (p.has_place ? p.place : 0), pass.axis);
      if (pass.updates_state) {
        group.store(pass.state, p, updated_state(group.mover(p).gather(u[n]), w));
      } else {
        group.store(pass.rhs, p, w);
      }
    });
  });
}

// The x pass runs backwards, so that it starts on what the z pass left in the L2 cache.
INLINE unsigned group_serial(int axis, unsigned nth = blockIdx.x, unsigned groups = gridDim.x) {
  return axis == X ? groups - 1 - nth : nth;
}

// Raises a kernel's limit on shared memory if needed. Every kernel is launched with its largest
// line group in the warm-up step, so this costs the timed steps nothing.
template <auto KERNEL>
void allow_shared_bytes(int bytes) {
  static int allowed_bytes;
  if (bytes <= allowed_bytes) return;
  CHECK(cudaFuncSetAttribute(KERNEL, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  allowed_bytes = bytes;
}

// Launches one block for each line group.
template <auto KERNEL, int AXIS, Storage STORAGE, typename Shape, typename Job>
void launch_groups(const Shape &shape, const Box &box, int bytes, const Job &job) {
  allow_shared_bytes<KERNEL>(bytes);
  launch(KERNEL, LineGroup<AXIS, Shape, STORAGE>{shape, box, 0, 0}.count(), shape.threads(), bytes,
         job);
}
