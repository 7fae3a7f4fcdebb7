// The `pipeline` exchange. Each line is eliminated from both of its ends towards the cut in the
// middle. "Inside" and "outside" mean nearer to that cut and further from it. A rank receives two
// eliminated rows from its outside neighbour, eliminates its own piece, and sends its last two rows
// inwards. The two ranks in the middle swap their rows, and the back substitution then moves
// outwards in the same way.
//
// The lines go in batches. In each turn a rank eliminates one batch while solved ends travel
// outwards, and then substitutes in an older one while eliminated rows travel inwards.
#include "sp/exchange/pipeline_plan.h"
#include "sp/solver/job_flops.h"
#include "sp/solver/messages.h"

// One kind of message. Its array has room for several batches, which use the slots in turn.
typedef struct {
  int array, components, slots;
} Channel;

// One rank's part in the pipeline along an axis.
typedef struct {
  Solver *solver;
  int axis;
  int direction;  // towards the middle
  bool is_in_middle, is_outermost, keeps_factors;
  int in_flight;  // batches that are eliminated, and wait for their substitution
  PipelinePlan plan;
  Box largest_batch;
  Channel from_outside, to_inside, from_inside, to_outside;
  PhaseName elimination, substitution, exchange;
} Pipeline;

// Batches numbered before the first or after the last are empty. They fill a rank's idle turns.
typedef struct {
  int number;
  Box box;
} Batch;

static Pipeline pipeline_along(Solver *solver, int axis) {
  const Decomposition *part = &solver->part;
  const int middle = part->ranks[axis] / 2, place = part->place[axis];
  const int direction = place < middle ? +1 : -1;
  const int depth = place < middle ? middle - 1 - place : place - middle;
  const PipelinePlan plan =
      pipeline_plan(part, axis, solver->backend.caches_batches, solver->method.threads);
  const int in_flight = 2 * depth + 2;
  // Rows from outside arrive a turn early, and a second elimination needs them again.
  const int row_slots = min_int(in_flight + 1, pipeline_batches(plan));
  return (Pipeline){
      .solver = solver,
      .axis = axis,
      .direction = direction,
      .is_in_middle = depth == 0,
      .is_outermost = !has_neighbour(part, axis, -direction),
      .keeps_factors = pipeline_keeps_factors(part, axis, solver->backend.caches_batches),
      .in_flight = in_flight,
      .plan = plan,
      .largest_batch = pipeline_batch(part, axis, plan, 0),
      .from_outside = {MESSAGE_ARRAY, CUT_ROWS_COMPONENTS, row_slots},
      // A rank in the middle needs two slots, since it sends one batch's rows while it writes the
      // next batch's.
      .to_inside = {MESSAGE_ARRAY + 1, CUT_ROWS_COMPONENTS, depth ? 1 : 2},
      .from_inside = {MESSAGE_ARRAY + 2, depth ? END_COMPONENTS : CUT_ROWS_COMPONENTS, 1},
      .to_outside = {MESSAGE_ARRAY + 3, END_COMPONENTS, 1},
      .elimination = phase_name(axis, "eliminate"),
      .substitution = phase_name(axis, "substitute"),
      .exchange = phase_name(axis, "exchange")};
}

static Batch batch_numbered(const Pipeline *pipeline, int number) {
  if (number < 0 || number >= pipeline_batches(pipeline->plan)) return (Batch){0};
  return (Batch){number,
                 pipeline_batch(&pipeline->solver->part, pipeline->axis, pipeline->plan, number)};
}

static size_t lines_in(const Box *box, int axis) {
  return (size_t)box_extent(box, X) * (size_t)box_extent(box, across_axis(axis));
}

static Stretch message(const Pipeline *pipeline, Channel channel, Batch batch) {
  const size_t components = (size_t)channel.components;
  const size_t slot_size = components * lines_in(&pipeline->largest_batch, pipeline->axis);
  return (Stretch){channel.array, (size_t)(batch.number % channel.slots) * slot_size,
                   components * lines_in(&batch.box, pipeline->axis)};
}

static Field message_field(const Pipeline *pipeline, Channel channel, Batch batch) {
  const int axis = pipeline->axis;
  const size_t start = message(pipeline, channel, batch).start;
  Layout layout = layout_message(box_with(batch.box, axis, 0, 1), channel.components, axis);
  layout.origin += (ptrdiff_t)start;
  layout.size += start;
  return field_turned(solver_field(pipeline->solver, channel.array, layout), solver_order(axis));
}

// Returns the memory for a batch's factors. If they are kept until the substitution, each batch in
// flight has its own slot. Otherwise all batches use the same one.
static number *factors_of(const Pipeline *pipeline, Batch batch) {
  Solver *solver = pipeline->solver;
  const Box largest = box_turned(pipeline->largest_batch, solver_order(pipeline->axis));
  const size_t size = solver->backend.pipeline_scratch(&largest);
  const size_t slot = pipeline->keeps_factors ? (size_t)(batch.number % pipeline->in_flight) : 0;
  number *slots = solver_array(solver, SCRATCH_ARRAY, (slot + 1) * size);
  return slots ? slots + slot * size : NULL;
}

static PipelineJob job_for(const Pipeline *pipeline, Batch batch, bool substitutes) {
  const Solver *solver = pipeline->solver;
  PipelineJob job = {
      .lines = line_job(&solver->constants, batch.box, pipeline->axis, solver->state, solver->rhs),
      .direction = pipeline->direction,
      .substitutes = substitutes,
      .is_in_middle = pipeline->is_in_middle,
      .keeps_factors = pipeline->keeps_factors};
  job.lines.band.advection *= (number)pipeline->direction;  // a mirror reverses every wave
  job.lines.updates_state = pipeline->axis == Z;
  job.lines.scratch = factors_of(pipeline, batch);
  if (!pipeline->is_outermost) {
    job.rows_before = message_field(pipeline, pipeline->from_outside, batch);
  }
  if (!substitutes) {
    job.sent = message_field(pipeline, pipeline->to_inside, batch);
    return job;
  }
  job.received = message_field(pipeline, pipeline->from_inside, batch);
  if (!pipeline->is_outermost) job.sent = message_field(pipeline, pipeline->to_outside, batch);
  return job;
}

// On a CPU, the batch is taken to stay in the cache after its elimination, so the substitution
// counts only the solution that it writes. On a GPU, the eliminated rows go through device memory,
// and the update reads the state again.
static size_t numbers_a_point(const Pipeline *pipeline, bool substitutes) {
  const size_t fields = substitutes ? COMPONENTS : 2 * COMPONENTS;
  if (pipeline->solver->backend.caches_batches) return fields;
  return fields + ROW_COMPONENTS + (substitutes && pipeline->axis == Z ? COMPONENTS : 0);
}

static size_t numbers_moved(const Pipeline *pipeline, Batch batch, bool substitutes) {
  const Channel inner = substitutes ? pipeline->from_inside : pipeline->to_inside;
  const Channel outer = substitutes ? pipeline->to_outside : pipeline->from_outside;
  return box_points(batch.box) * numbers_a_point(pipeline, substitutes) +
         message(pipeline, inner, batch).numbers +
         (pipeline->is_outermost ? 0 : message(pipeline, outer, batch).numbers);
}

static void count_flops(const Pipeline *pipeline, Batch batch, bool substitutes) {
  Solver *solver = pipeline->solver;
  if (!substitutes || !pipeline->keeps_factors) {
    solver_count_flops(solver, elimination_flops(false), batch.box);
  }
  if (!substitutes) return;
  solver_count_flops(solver, substitution_flops(&solver->backend, pipeline->axis == Z), batch.box);
  if (pipeline->is_in_middle) {
    solver_count_flops(solver, MEETING_FLOPS, box_with(batch.box, pipeline->axis, 0, 1));
  }
}

static void visit(const Pipeline *pipeline, Batch batch, bool substitutes) {
  const PhaseName *name = substitutes ? &pipeline->substitution : &pipeline->elimination;
  const size_t numbers = numbers_moved(pipeline, batch, substitutes);
  const bool is_running = solver_phase(pipeline->solver, name->text, COMPUTE, numbers);
  if (!numbers) return;
  count_flops(pipeline, batch, substitutes);
  const PipelineJob job = job_for(pipeline, batch, substitutes);
  const KernelPath path = pipeline->solver->backend.pipeline_path;
  solver_take_path(pipeline->solver, pipeline->axis, path, job.lines.box);
  if (is_running) pipeline->solver->backend.kernels->pipeline(&job);
}

static void visit_while_swapping(const Pipeline *pipeline, Batch batch, bool substitutes,
                                 Swap inside, Swap outside) {
  const int place = pipeline->solver->part.place[pipeline->axis];
  inside.axis = outside.axis = pipeline->axis;
  inside.peer = place + pipeline->direction;
  outside.peer = place - pipeline->direction;
  const Swap swaps[] = {inside, outside};
  const int count = pipeline->is_outermost ? 1 : 2;
  swaps_start(pipeline->solver, pipeline->exchange.text, swaps, count);
  visit(pipeline, batch, substitutes);
  swaps_finish(pipeline->solver, pipeline->exchange.text, swaps, count);
}

// The rank outside this one is a batch ahead in its elimination, and a batch behind in its
// substitution.
static void take_turn(const Pipeline *pipeline, int turn) {
  const Batch coming = batch_numbered(pipeline, turn + 1), newest = batch_numbered(pipeline, turn),
              oldest = batch_numbered(pipeline, turn + 1 - pipeline->in_flight),
              finished = batch_numbered(pipeline, turn - pipeline->in_flight);
  Swap inside = {.received = message(pipeline, pipeline->from_inside, oldest)};
  if (pipeline->is_in_middle) inside.sent = message(pipeline, pipeline->to_inside, oldest);
  Swap outside = {.sent = message(pipeline, pipeline->to_outside, finished)};
  visit_while_swapping(pipeline, newest, false, inside, outside);

  inside = (Swap){0};
  if (!pipeline->is_in_middle) inside.sent = message(pipeline, pipeline->to_inside, newest);
  outside = (Swap){.received = message(pipeline, pipeline->from_outside, coming)};
  visit_while_swapping(pipeline, oldest, true, inside, outside);
}

// The first turn only receives, and the last only sends. With few batches, a rank far from the
// middle has nothing to do between its last elimination and its first substitution.
static void sweep(Solver *solver, int axis) {
  const Pipeline pipeline = pipeline_along(solver, axis);
  const int batches = pipeline_batches(pipeline.plan);
  for (int turn = -1; turn < batches; turn++) take_turn(&pipeline, turn);
  for (int turn = max_int(batches, pipeline.in_flight - 1); turn < batches + pipeline.in_flight;
       turn++) {
    take_turn(&pipeline, turn);
  }
}

const Exchange pipeline_exchange = {
    .name = "pipeline",
    .summary = "passes the elimination on from rank to rank, so only neighbours talk",
    .sweep = sweep};
