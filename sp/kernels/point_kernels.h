// The work at one site of each kernel that needs no cooperation between points. A back end only
// decides how to walk the box.
#pragma once

#include "sp/formulas/exact.h"
#include "sp/formulas/residual.h"
#include "sp/kernels/jobs.h"

INLINE void set_exact(const PointJob *job, Site site) {
  store_five(&job->state, site, exact_state(position_of(&job->constants, site)));
}

INLINE void set_initial(const PointJob *job, Site site) {
  store_five(&job->state, site, initial_state(position_of(&job->constants, site)));
}

// f = -L(U*), while the state holds U*.
INLINE void set_forcing(const PointJob *job, Site site) {
  Flow here = flow_of(load_five(&job->state, site));
  Five forcing = add_operator(five_zeros(), &job->constants, &job->state, site, &here);
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) forcing.c[m] = -forcing.c[m];
  store_five(&job->forcing, site, forcing);
}

INLINE Five residual_at(const PointJob *job, Site site, const Flow *here) {
  return add_operator(load_five(&job->forcing, site), &job->constants, &job->state, site, here);
}

// Sums the squares of the residual and of the error over a column of points along z. One thread
// sums a whole column, so the order of the additions is fixed.
INLINE void sum_squares(const PointJob *job, Site top) {
  Five residuals = five_zeros(), errors = five_zeros();
  for (int k = 0; k < job->depth; k++) {
    Site site = site_moved(top, Z, k);
    Flow here = flow_of(load_five(&job->state, site));
    Five residual = residual_at(job, site, &here);
    Five exact = exact_state(position_of(&job->constants, site));
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      real error = here.u.c[m] - exact.c[m];
      residuals.c[m] += residual.c[m] * residual.c[m];
      errors.c[m] += error * error;
    }
  }
  UNROLL
  for (int m = 0; m < COMPONENTS; m++) {
    store(&job->out, top, m, residuals.c[m]);
    store(&job->out, top, COMPONENTS + m, errors.c[m]);
  }
}

INLINE void store_medium(const Field *field, Site site, int first, const Flow *flow) {
  store(field, site, first, flow->inverse_density);
  store(field, site, first + 1, sound_speed(flow));
}

// Stores the coefficients of all three solves, if the job wants them.
INLINE void keep_coefficients(const PointJob *job, Site site, const Flow *flow) {
  if (!job->out.data) return;
  UNROLL
  for (int a = 0; a < AXES; a++) store(&job->out, site, a, flow->velocity[a]);
  store_medium(&job->out, site, AXES, flow);
}

INLINE void right_side(const PointJob *job, Site site) {
  Flow here = flow_of(load_five(&job->state, site));
  Five residual = residual_at(job, site, &here);
  store_five(&job->rhs, site, solver_variables(residual, &here, job->constants.scale));
  keep_coefficients(job, site, &here);
}

INLINE void put_coefficients(const PointJob *job, Site site) {
  Flow flow = flow_of(normal_last(load_five(&job->state, site), job->axis));
  store(&job->out, site, 0, flow.velocity[Z]);
  store_medium(&job->out, site, 1, &flow);
}

INLINE void update_state(const PointJob *job, Site site) {
  store_five(&job->state, site,
             updated_state(load_five(&job->state, site), load_five(&job->rhs, site)));
}

INLINE void move_site(const Move *move, Site site) {
  if (move->components == COMPONENTS) {
    store_five(&move->to, site, load_five(&move->from, site));
    return;
  }
  for (int m = 0; m < move->components; m++) store(&move->to, site, m, load(&move->from, site, m));
}

INLINE void copy_site(const CopyJob *job, Site site) {
  UNROLL
  for (int n = 0; n < COUNT_OF(job->moves); n++) {
    if (n < job->count) move_site(&job->moves[n], site);
  }
}
