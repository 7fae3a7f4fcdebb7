// The on-chip kernels for lines of any length that shared memory holds, and for pieces of lines.
#include "sp/cuda/chunk_condenser.cuh"
#include "sp/cuda/kernels.cuh"
#include "sp/kernels/interface_kernels.h"

namespace {

template <typename Job>
struct Sized {
  Job job;
  BlockShape shape;
};

template <Storage STORAGE>
using TurnedGroup = LineGroup<LINE_AXIS, BlockShape, STORAGE>;

template <Storage STORAGE>
INLINE Pass pass_of(const LineJob &job) {
  return {job.band, as_turned<STORAGE>(job.state),
          {},       as_turned<STORAGE>(job.rhs),
          job.axis, job.updates_state};
}

INLINE int row_beyond(const LineJob *job, int side) {
  return side < 0 ? job->box.lo[LINE_AXIS] - 1 : job->box.hi[LINE_AXIS];
}

// Moves the known unknowns beyond a cut to the right-hand side of the two rows that they reach.
// The piece is then solved as if it were a whole line.
INLINE void take_in_end(const LineJob *job, Site line, const BlockLinks &links, int side) {
  const int beyond = row_beyond(job, side);
  const int outer = beyond - side - job->box.lo[LINE_AXIS] - links.chunk * SIZED_CHUNK_ROWS;
  auto is_own = [](int k) INLINED { return k >= 0 && k < SIZED_CHUNK_ROWS; };
  if (!is_on_line(job, beyond) || !(is_own(outer) || is_own(outer - side))) return;
  const Five nearest = load_beyond(job, line, side), second = load_beyond(job, line, 2 * side);
  const Column column = load_column(job, line, beyond);
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    const int matrix = matrix_of_wave(m);
    const real entry = side < 0 ? entry_below(column, matrix) : entry_above(column, matrix);
    number *wave = links.own + m * BlockShape::QUANTITY_PITCH;
    if (is_own(outer)) wave[outer] -= entry * nearest.c[m] + second.c[m];
    if (is_own(outer - side)) wave[outer - side] -= nearest.c[m];
  }
}

template <Storage STORAGE>
__global__ void LAUNCH_BOUNDS(MOST_GROUP_THREADS, 1)
    fused_sized_first_pass(const __grid_constant__ Sized<PointJob> sized) {
  SHARED_NUMBERS(shared);
  const LineGroup<X, BlockShape, STORAGE> group = {sized.shape, sized.job.box, group_serial(X),
                                                   threadIdx.x};
  const Pass pass = pass_along<STORAGE>(sized.job, X);
  stage_right_side(group, pass, sized.job.constants, shared);
  await_staging();
  solve_and_store(group, pass, shared);
}

template <Storage STORAGE>
__global__ void LAUNCH_BOUNDS(MOST_GROUP_THREADS, 1)
    fused_sized_solve(const __grid_constant__ Sized<LineJob> sized) {
  SHARED_NUMBERS(shared);
  const TurnedGroup<STORAGE> group = {sized.shape, sized.job.box, blockIdx.x, threadIdx.x};
  const Pass pass = pass_of<STORAGE>(sized.job);
  stage_lines(group, pass, shared);
  await_staging();
  const BlockLinks links(sized.shape, shared);
  if (!links.is_idle) {
    take_in_end(&sized.job, group.point(links.line).site, links, -1);
    take_in_end(&sized.job, group.point(links.line).site, links, +1);
  }
  solve_and_store(group, pass, shared);
}

// An end at the grid's boundary has no relation to store. The relation of the piece's other end
// then gets a `far` block of zero, since the unknowns beyond the boundary are zero.
template <int WAVES>
INLINE void store_end(const CondenseJob &job, Site line, int side, int matrix,
                      const Relation<WAVES> &end) {
  if (!is_on_line(&job.lines, row_beyond(&job.lines, side))) return;
  const Field *field = side > 0 ? &job.relation : &job.head_relation;
  const bool has_far = is_on_line(&job.lines, row_beyond(&job.lines, -side));
  const Site site = at_row(line, 0);
  UNROLL
  for (int wave = 0; wave < WAVES; wave++) {
    store_pair(field, site, first_wave_of(matrix) + wave, end.value[wave]);
  }
  store_block(field, site, matrix, FAR_BLOCK, has_far ? end.far : Block{});
  store_block(field, site, matrix, NEAR_BLOCK, end.near);
}

template <Storage STORAGE>
__global__ void LAUNCH_BOUNDS(MOST_GROUP_THREADS, 1)
    fused_sized_condense(const __grid_constant__ Sized<CondenseJob> sized) {
  SHARED_NUMBERS(shared);
  const LineJob *lines = &sized.job.lines;
  const TurnedGroup<STORAGE> group = {sized.shape, lines->box, blockIdx.x, threadIdx.x};
  const BlockLinks links(sized.shape, shared);
  const auto start = group.point(links.line);
  Column before = {}, last = {};
  if (links.chunk == 0) before = load_column(lines, start.site, row_beyond(lines, -1));
  if (links.chunk == links.chunks - 1) last = load_column(lines, start.site, row_beyond(lines, +1));
  stage_lines(group, pass_of<STORAGE>(*lines), shared);
  await_staging();
  take_staged_neighbours(links, &before, &last);
  each_matrix([&](auto waves, int matrix) INLINED {
    auto ends =
        join_chunks(links, condense_chunk<decltype(waves)::value>(
                               links, lines->band, group.piece(lines->band), matrix, before, last));
    if (links.chunk > 0 || links.is_idle || start.is_padding) return;
    store_end(sized.job, start.site, -1, matrix, ends.head);
    store_end(sized.job, start.site, +1, matrix, ends.tail);
  });
}

template <auto KERNEL, int AXIS, Storage STORAGE, typename Job>
void launch_sized(const Job &job, const Box &box, KernelPath path) {
  const BlockShape shape = {cuda_group_size(path)};
  launch_groups<KERNEL, AXIS, STORAGE>(shape, box, shape.bytes, Sized<Job>{job, shape});
}

// Calls visit() with the fields' Storage as a std::integral_constant.
template <typename Visit>
void with_storage(const Field &state, const Field &rhs, Visit visit) {
  switch (storage_of(&state, &rhs)) {
    case BRICKS:
      return visit(std::integral_constant<Storage, BRICKS>());
    case PAIRED_BRICKS:
      return visit(std::integral_constant<Storage, PAIRED_BRICKS>());
    case STRUCTS:
      return visit(std::integral_constant<Storage, STRUCTS>());
    case PLANAR:
      return visit(std::integral_constant<Storage, PLANAR>());
    default:
      fail(EXIT_MACHINE, "a line group cannot address the layout of this variant");
  }
}

}  // namespace

void cuda_first_pass_in_groups(const PointJob *job, KernelPath path) {
  with_storage(job->state, job->rhs, [&](auto storage) {
    constexpr Storage STORAGE = decltype(storage)::value;
    launch_sized<fused_sized_first_pass<STORAGE>, X, STORAGE>(*job, job->box, path);
  });
}

void cuda_solve_in_groups(const LineJob *job) {
  with_storage(job->state, job->rhs, [&](auto storage) {
    constexpr Storage STORAGE = decltype(storage)::value;
    launch_sized<fused_sized_solve<STORAGE>, LINE_AXIS, STORAGE>(*job, job->box, job->path);
  });
}

void cuda_condense_in_groups(const CondenseJob *job) {
  const LineJob &lines = job->lines;
  with_storage(lines.state, lines.rhs, [&](auto storage) {
    constexpr Storage STORAGE = decltype(storage)::value;
    launch_sized<fused_sized_condense<STORAGE>, LINE_AXIS, STORAGE>(*job, lines.box, lines.path);
  });
}
