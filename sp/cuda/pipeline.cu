// The kernels of the pipeline exchange, with one thread a line.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/line_sweeps.cuh"
#include "sp/kernels/pipeline_kernels.h"

namespace {

INLINE void eliminate_piece(const PipelineJob *job, Site line, Factors factors) {
  Row inner = row_before_piece(job, line, INNER), outer = row_before_piece(job, line, OUTER);
  eliminate_line(&job->lines, line, job->direction, factors, inner, outer);
  pass_rows_on(job, line, &inner, &outer);
}

INLINE void substitute_piece(const PipelineJob *job, Site line, Factors factors) {
  const LineJob *lines = &job->lines;
  const int last = first_row(lines, -job->direction);
  const Row inner = load_eliminated(lines, line, factors, last - job->direction),
            outer = load_eliminated(lines, line, factors, last);
  const End beyond = end_after_piece(job, line, &inner, &outer);
  pass_end_back(job, line, substitute_line(lines, line, job->direction, factors, beyond));
}

template <void (*sweep)(const PipelineJob *, Site, Factors), bool IS_PAIRED>
__global__ void __launch_bounds__(LINE_BLOCK) pipeline_kernel(PipelineJob job) {
  LineJob &lines = job.lines;
  lines.has_coefficients = false;  // always so, and now the compiler knows it
  lines.state.layout.is_paired = lines.rhs.layout.is_paired = IS_PAIRED;
  const size_t serial = (size_t)blockIdx.x * LINE_BLOCK + threadIdx.x;
  if (serial >= line_count(&lines.box)) return;
  sweep(&job, line_numbered(lines.box, serial), {lines.scratch + serial, line_count(&lines.box)});
}

template <void (*sweep)(const PipelineJob *, Site, Factors)>
void launch_for_each_line(const PipelineJob *job) {
  const bool is_paired = job->lines.rhs.layout.is_paired;
  launch(is_paired ? pipeline_kernel<sweep, true> : pipeline_kernel<sweep, false>,
         round_up(line_count(&job->lines.box), LINE_BLOCK) / LINE_BLOCK, LINE_BLOCK, 0, *job);
}

}  // namespace

void cuda_pipeline(const PipelineJob *job) {
  if (job->substitutes) {
    launch_for_each_line<substitute_piece>(job);
  } else {
    launch_for_each_line<eliminate_piece>(job);
  }
}
