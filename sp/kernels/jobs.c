#include "sp/kernels/jobs.h"

#include "common/fail.h"

LineJob line_job(const Constants *constants, Box box, int axis, Field state, Field rhs) {
  Order order = solver_order(axis);
  return (LineJob){.band = constants->band[axis],
                   .box = box_turned(box, order),
                   .axis = axis,
                   .rhs = field_turned(rhs, order),
                   .state = field_turned(state, order)};
}

CopyJob copy_job(Box box, const Move *moves, int count, int tile) {
  if (count < 1 || count > MOST_MOVES) {
    fail(EXIT_BAD_INPUT, "a strategy's copy has %d moves; give it 1 to %d", count, MOST_MOVES);
  }
  Order order = layout_order(&moves[0].to.layout);
  for (int n = 0; n < count; n++) {
    if (layout_order(&moves[n].from.layout).axis[0] == order.axis[2]) {
      order = (Order){{order.axis[0], order.axis[2], order.axis[1]}};
    }
  }
  CopyJob job = {.box = box_turned(box, order), .count = count, .tile = tile};
  for (int n = 0; n < count; n++) {
    job.moves[n] = (Move){field_turned(moves[n].from, order), field_turned(moves[n].to, order),
                          moves[n].components};
  }
  return job;
}

LineJob line_job_reading(LineJob job, Field velocity, Field medium) {
  job.has_coefficients = true;
  job.velocity = field_turned(velocity, solver_order(job.axis));
  job.medium = field_turned(medium, solver_order(job.axis));
  return job;
}

LineJob fused_line_job(const FusedJob *job) {
  const PointJob *points = &job->points;
  LineJob lines =
      line_job(&points->constants, points->box, job->last_axis, points->state, points->rhs);
  lines.updates_state = job->last_axis == Z;
  lines.scratch = job->scratch;
  lines.scratch_size = job->scratch_size;
  lines.path = job->paths[job->last_axis];
  return lines;
}
