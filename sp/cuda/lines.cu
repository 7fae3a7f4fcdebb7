// The general line solver and the kernels for cut lines: one thread a line, so that a warp
// advances 32 neighbouring lines together.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/plan.h"
#include "sp/kernels/interface_kernels.h"

namespace {

INLINE Site line_numbered(const Box &box, size_t serial) {
  size_t lanes = box_extent(&box, LANE_AXIS);
  return {
      {box.lo[LANE_AXIS] + (int)(serial % lanes), box.lo[ACROSS_AXIS] + (int)(serial / lanes), 0}};
}

// One thread's view of the scratch, [row][factor][thread].
struct Factors {
  number *own;
  size_t threads;

  __device__ __forceinline__ number &at(int row, int matrix, int part) const {
    return own[((size_t)row * FACTOR_NUMBERS + 2 * matrix + part) * threads];
  }
};

// With so few threads there is little else to hide latency, so every sweep loads a row one turn
// before it needs it. Any arithmetic on a value would wait for it, so the values are held raw.
// The last turn loads its own row again: a branch round the loads makes the loop spill.
struct RawRow {
  Five rhs, source_after;
};

INLINE RawRow load_raw_row(const LineJob *job, Site line, int row, int direction) {
  int after = is_on_line(job, row + direction) ? row + direction : row;
  return {load_five(&job->rhs, at_row(line, row)), load_column_source(job, line, after)};
}

// Calls visit(row, waves, before, here, after) along the job's piece of a line, from `row`.
template <typename Visit>
INLINE void each_row(const LineJob *job, Site line, int row, int direction, Visit visit) {
  Column before = load_column(job, line, row - direction), here = load_column(job, line, row);
  RawRow raw = load_raw_row(job, line, row, direction);
  for (int left = box_extent(&job->box, LINE_AXIS); left > 0; left--, row += direction) {
    Five waves = split_waves(raw.rhs, job->axis);
    Column after = column_from(job, raw.source_after);
    if (!is_on_line(job, row + direction)) after = boundary_column();
    raw = load_raw_row(job, line, left > 1 ? row + direction : row, direction);
    visit(row, waves, before, here, after);
    before = here, here = after;
  }
}

// Leaves the eliminated waves in the right-hand side.
INLINE void eliminate_line(const LineJob *job, Site line, Factors factors) {
  const int lo = job->box.lo[LINE_AXIS];
  Row two_back = known_row(load_beyond(job, line, -2)),
      one_back = known_row(load_beyond(job, line, -1));
  each_row(
      job, line, lo, 1, [&](int row, Five waves, Column before, Column here, Column after) INLINED {
        Pivots pivots = factor_rows(&job->band, row, &two_back, &one_back, before, here, after);
        Row eliminated = forward_rows(&pivots, waves, &two_back, &one_back);
        store_five(&job->rhs, at_row(line, row), eliminated.y);
        UNROLL
        for (int n = 0; n < MATRICES; n++) {
          factors.at(row - lo, n, 0) = eliminated.upper[n].next;
          factors.at(row - lo, n, 1) = eliminated.upper[n].second;
        }
        two_back = one_back, one_back = eliminated;
      });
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

// The state that a row's solution is added to, if the job does that.
INLINE Five load_old_state(const LineJob *job, Site line, int row) {
  return job->updates_state ? load_five(&job->state, at_row(line, row)) : five_zeros();
}

INLINE void store_solution(const LineJob *job, Site line, int row, Five waves, Five old_state) {
  Site site = at_row(line, row);
  Five w = merge_waves(waves, job->axis);
  if (job->updates_state) {
    store_five(&job->state, site, updated_state(old_state, w));
  } else {
    store_five(&job->rhs, site, w);
  }
}

INLINE void substitute_line(const LineJob *job, Site line, Factors factors) {
  const int lo = job->box.lo[LINE_AXIS], hi = job->box.hi[LINE_AXIS];
  Five next = load_beyond(job, line, 1), second = load_beyond(job, line, 2);
  Row eliminated = load_eliminated(job, line, factors, hi - 1);
  Five state = load_old_state(job, line, hi - 1);
  for (int row = hi - 1; row >= lo; row--) {
    int earlier = max_int(row - 1, lo);
    Row earlier_row = load_eliminated(job, line, factors, earlier);
    Five earlier_state = load_old_state(job, line, earlier);
    Five x = backward_rows(&eliminated, &next, &second);
    store_solution(job, line, row, x, state);
    second = next, next = x, eliminated = earlier_row, state = earlier_state;
  }
}

// Stored coefficients come with plain strides. Saying so takes the bricks out of every address.
template <bool HAS_COEFFICIENTS, bool UPDATES_STATE, bool IS_PAIRED>
__global__ void LAUNCH_BOUNDS(LINE_BLOCK, RESIDENT_LINE_BLOCKS) solve_kernel(LineJob job) {
  job.has_coefficients = HAS_COEFFICIENTS;
  job.updates_state = UPDATES_STATE;
  job.state.layout.is_paired = job.rhs.layout.is_paired = IS_PAIRED;
  if (HAS_COEFFICIENTS) {
    job.rhs.layout.brick = job.velocity.layout.brick = job.medium.layout.brick = 0;
  }
  size_t thread = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x,
         threads = (size_t)gridDim.x * LINE_BLOCK;
  Factors factors = {job.scratch + thread, threads};
  for (size_t serial = thread; serial < line_count(&job.box); serial += threads) {
    eliminate_line(&job, line_numbered(job.box, serial), factors);
    substitute_line(&job, line_numbered(job.box, serial), factors);
  }
}

template <bool IS_PAIRED>
__global__ void __launch_bounds__(LINE_BLOCK) condense_kernel(CondenseJob job) {
  job.lines.has_coefficients = false;  // always so, and now the compiler knows it
  job.lines.state.layout.is_paired = job.lines.rhs.layout.is_paired = IS_PAIRED;
  const LineJob *lines = &job.lines;
  size_t serial = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x;
  if (serial >= line_count(&lines->box)) return;
  Site line = line_numbered(lines->box, serial);
  SpikedRow two_back = symbol_row(&job, 0), one_back = symbol_row(&job, 1);
  each_row(lines, line, condense_start(&job), job.direction,
           [&](int row, Five waves, Column before, Column here, Column after) INLINED {
             SpikedRow eliminated = two_back;
             condense_row(&job, row, waves, &eliminated, &one_back, before, here, after);
             two_back = one_back, one_back = eliminated;
           });
  store_relation(&job, line, &two_back, &one_back);
}

template <bool IS_PAIRED>
auto solver_from_state(const LineJob *job) {
  return job->updates_state ? solve_kernel<false, true, IS_PAIRED>
                            : solve_kernel<false, false, IS_PAIRED>;
}

}  // namespace

void cuda_solve_in_memory(const LineJob *job) {
  size_t per_block = (size_t)LINE_BLOCK * FACTOR_NUMBERS * box_extent(&job->box, LINE_AXIS);
  auto from_state =
      job->rhs.layout.is_paired ? solver_from_state<true>(job) : solver_from_state<false>(job);
  launch(job->has_coefficients ? solve_kernel<true, false, false> : from_state,
         job->scratch_size / per_block, LINE_BLOCK, 0, *job);
}

void cuda_condense_in_memory(const CondenseJob *job) {
  size_t blocks = round_up(line_count(&job->lines.box), LINE_BLOCK) / LINE_BLOCK;
  launch(job->lines.rhs.layout.is_paired ? condense_kernel<true> : condense_kernel<false>, blocks,
         LINE_BLOCK, 0, *job);
}

void cuda_solve_interface(const InterfaceJob *job) { walk<InterfaceJob, solve_interface>(job); }
