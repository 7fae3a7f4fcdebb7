// The general path for coefficients that come from the state, and the kernels of the interface
// exchange, with one thread a line.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/line_sweeps.cuh"
#include "sp/kernels/interface_kernels.h"

namespace {

template <bool UPDATES_STATE, bool IS_PAIRED>
__global__ void LAUNCH_BOUNDS(LINE_BLOCK, RESIDENT_LINE_BLOCKS) solve_kernel(LineJob job) {
  job.has_coefficients = false;  // always so, and now the compiler knows it
  job.updates_state = UPDATES_STATE;
  job.state.layout.is_paired = job.rhs.layout.is_paired = IS_PAIRED;
  size_t thread = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x,
         threads = (size_t)gridDim.x * LINE_BLOCK;
  Factors factors = {job.scratch + thread, threads};
  for (size_t serial = thread; serial < line_count(&job.box); serial += threads) {
    const Site line = line_numbered(job.box, serial);
    Row two_back = known_row(load_beyond(&job, line, -2)),
        one_back = known_row(load_beyond(&job, line, -1));
    eliminate_line(&job, line, +1, factors, two_back, one_back);
    substitute_line(&job, line, +1, factors,
                    {load_beyond(&job, line, 2), load_beyond(&job, line, 1)});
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
  each_row(lines, line, job.direction,
           [&](int row, Five waves, Column before, Column here, Column after) INLINED {
             SpikedRow eliminated = two_back;
             condense_row(&job, row, waves, &eliminated, &one_back, before, here, after);
             two_back = one_back;
             one_back = eliminated;
           });
  store_relation(&job, line, &two_back, &one_back);
}

template <bool IS_PAIRED>
auto solver_for(const LineJob *job) {
  return job->updates_state ? solve_kernel<true, IS_PAIRED> : solve_kernel<false, IS_PAIRED>;
}

}  // namespace

void cuda_solve_from_state(const LineJob *job) {
  launch(job->rhs.layout.is_paired ? solver_for<true>(job) : solver_for<false>(job),
         held_lines(job) / LINE_BLOCK, LINE_BLOCK, 0, *job);
}

void cuda_condense_in_memory(const CondenseJob *job) {
  size_t blocks = round_up(line_count(&job->lines.box), LINE_BLOCK) / LINE_BLOCK;
  launch(job->lines.rhs.layout.is_paired ? condense_kernel<true> : condense_kernel<false>, blocks,
         LINE_BLOCK, 0, *job);
}

void cuda_solve_interface(const InterfaceJob *job) { walk<InterfaceJob, solve_interface>(job); }
