// Each line is eliminated once, from both of its ends towards the cut in the middle. A rank takes
// two eliminated rows from the rank outside it, goes on through its own piece, and passes two on.
// The two ranks in the middle trade theirs, and the substitution goes back out the same way.
//
// The lines go in batches, and the ranks in turns. In a turn a rank eliminates one batch while
// solved ends travel outwards, and substitutes in an earlier one while eliminated rows travel
// inwards.
#include <stdlib.h>
#include "sp/solver/messages.h"

enum {
  ROWS_RECEIVED = MESSAGE_ARRAY,
  ENDS_RECEIVED,
  ENDS_SENT,
  // Two of these, for even and odd batches: in the middle, rows travel during the next elimination.
  ROWS_SENT
};

typedef struct {
  Solver *solver;
  int axis;
  int direction;      // towards the middle
  int depth;          // the number of ranks between this one and the middle cut
  int groups, parts;  // a batch is a group of planes, or a part of one plane
  int batches;
  size_t slot_size;
  number *scratch;
  PhaseName eliminate, substitute, exchange;
} Pipeline;

static bool exists(const Pipeline *pipeline, int batch) {
  return batch >= 0 && batch < pipeline->batches;
}

static bool has_outer_rank(const Pipeline *pipeline) {
  return has_neighbour(&pipeline->solver->part, pipeline->axis, -pipeline->direction);
}

static Box batch_box(const Pipeline *pipeline, int batch) {
  const Box own = pipeline->solver->part.own;
  if (!exists(pipeline, batch)) return box_with(own, X, 0, 0);
  Box runs = box_with(own, X, 0, divide_up(own.hi[X], CPU_CACHE_LINE));
  runs = box_share(runs, X, pipeline->parts, batch % pipeline->parts);
  runs = box_share(runs, across_axis(pipeline->axis), pipeline->groups, batch / pipeline->parts);
  return box_with(runs, X, runs.lo[X] * CPU_CACHE_LINE,
                  min_int(runs.hi[X] * CPU_CACHE_LINE, own.hi[X]));
}

static int components_of(int array) {
  return array == ENDS_SENT || array == ENDS_RECEIVED ? END_COMPONENTS : 2 * ROW_COMPONENTS;
}

static Box face_of(const Pipeline *pipeline, int batch) {
  return box_with(batch_box(pipeline, batch), pipeline->axis, 0, 1);
}

static Field message_field(const Pipeline *pipeline, int array, int batch) {
  Layout layout = layout_message(face_of(pipeline, batch), components_of(array), pipeline->axis);
  return field_turned(solver_field(pipeline->solver, array, layout), solver_order(pipeline->axis));
}

static Stretch message(const Pipeline *pipeline, int array, int batch) {
  return (Stretch){array, 0, (size_t)components_of(array) * box_points(face_of(pipeline, batch))};
}

static int rows_sent(const Pipeline *pipeline, int batch) {
  return ROWS_SENT + (pipeline->depth == 0 && batch % 2);
}

enum { ROWS_TRADED = ROWS_SENT + 2 };

static PipelineJob job_for(const Pipeline *pipeline, int batch, int upcoming) {
  Solver *solver = pipeline->solver;
  const int axis = pipeline->axis;
  PipelineJob job = {
      .lines = line_job(&solver->constants, batch_box(pipeline, batch), axis, solver->state,
                        solver->rhs),
      .direction = pipeline->direction,
      .is_in_middle = pipeline->depth == 0,
      .upcoming = box_turned(batch_box(pipeline, exists(pipeline, upcoming) ? upcoming : batch),
                             solver_order(axis))};
  job.lines.band.advection *= (number)pipeline->direction;  // a mirror reverses every wave
  job.lines.updates_state = axis == Z;
  if (pipeline->scratch)
    job.lines.scratch =
        pipeline->scratch + pipeline->slot_size * (size_t)(batch % (2 * pipeline->depth + 2));
  return job;
}

static void eliminate(const Pipeline *pipeline, int batch) {
  if (!exists(pipeline, batch)) {
    solver_phase(pipeline->solver, pipeline->eliminate.text, COMPUTE, 0);
    return;
  }
  PipelineJob job = job_for(pipeline, batch, batch + 1);
  if (has_outer_rank(pipeline)) job.received = message_field(pipeline, ROWS_RECEIVED, batch);
  job.sent = message_field(pipeline, rows_sent(pipeline, batch), batch);
  size_t numbers =
      2 * COMPONENTS * box_points(job.lines.box) + job.received.layout.size + job.sent.layout.size;
  if (solver_phase(pipeline->solver, pipeline->eliminate.text, COMPUTE, numbers)) {
    pipeline->solver->backend.kernels->eliminate(&job);
  }
}

static void substitute(const Pipeline *pipeline, int batch, int upcoming) {
  if (!exists(pipeline, batch)) {
    solver_phase(pipeline->solver, pipeline->substitute.text, COMPUTE, 0);
    return;
  }
  PipelineJob job = job_for(pipeline, batch, upcoming);
  job.received = message_field(pipeline, job.is_in_middle ? ROWS_TRADED : ENDS_RECEIVED, batch);
  if (has_outer_rank(pipeline)) job.sent = message_field(pipeline, ENDS_SENT, batch);
  size_t numbers =
      COMPONENTS * box_points(job.lines.box) + job.received.layout.size + job.sent.layout.size;
  if (solver_phase(pipeline->solver, pipeline->substitute.text, COMPUTE, numbers)) {
    pipeline->solver->backend.kernels->substitute(&job);
  }
}

static void take_turn(const Pipeline *pipeline, int newest, int oldest) {
  Solver *solver = pipeline->solver;
  const int axis = pipeline->axis, place = solver->part.place[axis],
            count = 1 + has_outer_rank(pipeline);
  Swap swaps[2] = {{.axis = axis, .peer = place + pipeline->direction},
                   {.axis = axis, .peer = place - pipeline->direction}};
  Swap *inner = swaps, *outer = swaps + 1;
  if (pipeline->depth == 0) {
    inner->sent = message(pipeline, rows_sent(pipeline, oldest), oldest);
    inner->received = message(pipeline, ROWS_TRADED, oldest);
  } else {
    inner->received = message(pipeline, ENDS_RECEIVED, oldest);
  }
  outer->sent = message(pipeline, ENDS_SENT, oldest - 1);
  swaps_start(solver, pipeline->exchange.text, swaps, count);
  eliminate(pipeline, newest);
  swaps_finish(solver, pipeline->exchange.text, swaps, count);

  inner->sent = inner->received = outer->sent = (Stretch){0};
  if (pipeline->depth > 0) inner->sent = message(pipeline, ROWS_SENT, newest);
  outer->received = message(pipeline, ROWS_RECEIVED, newest + 1);
  swaps_start(solver, pipeline->exchange.text, swaps, count);
  substitute(pipeline, oldest, newest + 1);
  swaps_finish(solver, pipeline->exchange.text, swaps, count);
}

static void sweep(Solver *solver, int axis) {
  const Decomposition *part = &solver->part;
  const int middle = part->ranks[axis] / 2, place = part->place[axis];
  Pipeline pipeline = {.solver = solver,
                       .axis = axis,
                       .direction = place < middle ? +1 : -1,
                       .depth = place < middle ? middle - 1 - place : place - middle,
                       .eliminate = phase_name(axis, "eliminate"),
                       .substitute = phase_name(axis, "substitute"),
                       .exchange = phase_name(axis, "exchange")};
  static int target;
  if (!target) target = getenv("POINTS") ? atoi(getenv("POINTS")) : 2048;
  const int planes = box_extent(&part->own, across_axis(axis));
  const double plane_points =
      (double)part->own.hi[X] * divide_up(part->whole.hi[axis], part->ranks[axis]);
  const double per_plane = plane_points / (target * max_int(solver->method.threads, 1));
  pipeline.parts =
      min_int(max_int((int)(per_plane + 0.5), 1), divide_up(part->own.hi[X], CPU_CACHE_LINE));
  pipeline.groups = min_int(max_int((int)(per_plane * planes + 0.5), 1), planes);
  if (pipeline.parts > 1) pipeline.groups = planes;
  pipeline.batches = pipeline.parts * pipeline.groups;
  const Box largest = box_turned(batch_box(&pipeline, 0), solver_order(axis));
  pipeline.slot_size = solver->backend.pipeline_scratch(&largest);
  const int lag = 2 * pipeline.depth + 1;
  pipeline.scratch = solver_array(solver, SCRATCH_ARRAY,
                                  pipeline.slot_size * (size_t)min_int(lag + 1, pipeline.batches));
  for (int newest = -1; newest <= pipeline.batches + lag; newest++)
    take_turn(&pipeline, newest, newest - lag);
}

const Exchange pipeline_exchange = {
    .name = "pipeline",
    .summary = "eliminates each line once, from rank to rank, so only neighbours talk",
    .sweep = sweep};
