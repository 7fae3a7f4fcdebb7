// The operations that the kernels do for each point of a job.
#pragma once

#include "sp/formulas/flops.h"
#include "sp/kernels/backend.h"

static inline int point_job_flops(const Backend *backend, PointKernel kernel, const PointJob *job) {
  const bool gives_coefficients = job->out.layout.size > 0;
  if (kernel == RIGHT_SIDE) {
    return backend->right_side_flops + (gives_coefficients ? SOUND_SPEED_FLOPS : 0);
  }
  if (kernel == COEFFICIENTS) return COEFFICIENTS_FLOPS;
  return kernel == UPDATE ? UPDATE_FLOPS : 0;
}

static inline int elimination_flops(bool has_coefficients) {
  return (has_coefficients ? 0 : COEFFICIENTS_FLOPS) + COLUMN_FLOPS + ELIMINATION_FLOPS;
}

static inline int substitution_flops(const Backend *backend, bool updates_state) {
  return SUBSTITUTION_FLOPS + (updates_state ? backend->update_flops : 0);
}

static inline int solve_flops(const Backend *backend, bool has_coefficients, bool updates_state) {
  return elimination_flops(has_coefficients) + substitution_flops(backend, updates_state);
}
