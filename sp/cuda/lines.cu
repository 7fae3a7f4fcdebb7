// The general line solver and the kernels for cut lines: one thread a line, so that a warp
// advances 32 neighbouring lines together.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/plan.h"
#include "sp/kernels/interface_kernels.h"

namespace {

INLINE Site line_numbered(const Box &box, size_t number) {
  size_t lanes = box_extent(&box, LANE_AXIS);
  return {
      {box.lo[LANE_AXIS] + (int)(number % lanes), box.lo[ACROSS_AXIS] + (int)(number / lanes), 0}};
}

// One thread's view of the scratch, [row][factor][thread].
struct Factors {
  double *own;
  size_t threads;

  __device__ __forceinline__ double &at(int row, int matrix, int part) const {
    return own[((size_t)row * FACTOR_DOUBLES + 2 * matrix + part) * threads];
  }
};

// Leaves the eliminated waves in the right-hand side. With so few threads there is little else to
// hide latency, so both sweeps ask for a row one turn before they use it.
INLINE void eliminate_line(const LineJob *job, Site line, Factors factors) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  Row two_back = known_row(load_beyond(job, line, -2)),
      one_back = known_row(load_beyond(job, line, -1));
  Column before = load_column(job, line, lo - 1), here = load_column(job, line, lo);
  Five waves = load_waves(job, line, lo);
  for (int row = lo; row < hi; row++) {
    Five next_waves = load_waves(job, line, min_int(row + 1, hi - 1));
    Column after = load_column(job, line, row + 1);
    Pivots pivots = factor_rows(&job->band, row, &two_back, &one_back, before, here, after);
    Row eliminated = forward_rows(&job->band, &pivots, waves, &two_back, &one_back);
    store_five(&job->rhs, at_row(line, row), eliminated.y);
    UNROLL
    for (int n = 0; n < MATRICES; n++) {
      factors.at(row - lo, n, 0) = eliminated.upper[n].next;
      factors.at(row - lo, n, 1) = eliminated.upper[n].second;
    }
    two_back = one_back, one_back = eliminated;
    before = here, here = after, waves = next_waves;
  }
}

INLINE Row load_eliminated(const LineJob *job, Site line, Factors factors, int row) {
  int stored = row - job->box.lo[LINE_AXIS];
  Row eliminated;
  eliminated.y = load_five(&job->rhs, at_row(line, row));
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    eliminated.upper[n] = {factors.at(stored, n, 0), factors.at(stored, n, 1)};
  }
  return eliminated;
}

INLINE void substitute_line(const LineJob *job, Site line, Factors factors) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  Five next = load_beyond(job, line, 1), second = load_beyond(job, line, 2);
  Row eliminated = load_eliminated(job, line, factors, hi - 1);
  for (int row = hi - 1; row >= lo; row--) {
    Row earlier = load_eliminated(job, line, factors, max_int(row - 1, lo));
    Five x = backward_rows(&eliminated, &next, &second);
    store_solution(job, line, row, x);
    second = next, next = x, eliminated = earlier;
  }
}

// Stored coefficients come with plain strides. Saying so takes the bricks out of every address.
template <bool HAS_COEFFICIENTS>
__global__ void __launch_bounds__(LINE_BLOCK, RESIDENT_LINE_BLOCKS) solve_kernel(LineJob job) {
  job.has_coefficients = HAS_COEFFICIENTS;
  if (HAS_COEFFICIENTS) {
    job.rhs.layout.brick = job.velocity.layout.brick = job.medium.layout.brick = 0;
  }
  size_t thread = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x,
         threads = (size_t)gridDim.x * LINE_BLOCK;
  Factors factors = {job.scratch + thread, threads};
  for (size_t number = thread; number < line_count(&job.box); number += threads) {
    eliminate_line(&job, line_numbered(job.box, number), factors);
    substitute_line(&job, line_numbered(job.box, number), factors);
  }
}

__global__ void __launch_bounds__(LINE_BLOCK)
    condense_kernel(const __grid_constant__ CondenseJob job) {
  const LineJob *lines = &job.lines;
  size_t number = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x;
  if (number >= line_count(&lines->box)) return;
  Site line = line_numbered(lines->box, number);
  int row = condense_start(&job);
  SpikedRow two_back = symbol_row(&job, 0), one_back = symbol_row(&job, 1);
  Column before = load_column(lines, line, row - job.direction),
         here = load_column(lines, line, row);
  for (int left = box_extent(&lines->box, LINE_AXIS); left > 0; left--, row += job.direction) {
    Column after = load_column(lines, line, row + job.direction);
    SpikedRow eliminated = two_back;
    condense_row(&job, line, row, &eliminated, &one_back, before, here, after);
    two_back = one_back, one_back = eliminated;
    before = here, here = after;
  }
  store_relation(&job, line, &two_back, &one_back);
}

}  // namespace

void cuda_solve_lines(const LineJob *job) {
  size_t per_block = (size_t)LINE_BLOCK * FACTOR_DOUBLES * box_extent(&job->box, LINE_AXIS);
  launch(job->has_coefficients ? solve_kernel<true> : solve_kernel<false>,
         job->scratch_size / per_block, LINE_BLOCK, 0, *job);
}

void cuda_condense(const CondenseJob *job) {
  size_t blocks = round_up(line_count(&job->lines.box), LINE_BLOCK) / LINE_BLOCK;
  launch(condense_kernel, blocks, LINE_BLOCK, 0, *job);
}

void cuda_solve_interface(const InterfaceJob *job) { walk<InterfaceJob, solve_interface>(job); }
