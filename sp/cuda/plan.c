#include "sp/cuda/plan.h"

#include "sp/cuda/group_shape.h"
#include "sp/formulas/flops.h"

static CudaLimits device = {.shared_bytes = PLANNED_SHARED_BYTES,
                            .multiprocessors = PLANNED_MULTIPROCESSORS};

void cuda_set_limits(CudaLimits limits) { device = limits; }

CudaLimits cuda_limits(void) { return device; }

// The class's line group suits a line that fits in it and has at least 7/8 of the length that it
// was tuned for. A shorter line would need too much padding, and gets a group sized for it.
static bool suits_class_group(int rows) {
  return GROUP_BYTES <= device.shared_bytes && rows <= GROUP_ROWS && 8 * rows >= 7 * TUNED_ROWS;
}

GroupSize cuda_group_size(Path path) {
  enum { BANKS = 128 / sizeof(number) };
  const int length = path.chunks * SIZED_CHUNK_PITCH;
  const int first_bank = max_int(BANKS / path.lines, 1);  // of the second line
  const int pitch = length + ((first_bank - length) & (BANKS - 1));
  return (GroupSize){path.lines, __builtin_ctz((unsigned)path.lines), path.chunks, pitch,
                     path.lines * pitch * (int)sizeof(number)};
}

// Chooses the size of a line group. It gets the four lines of a brick if they fit on chip, and
// otherwise two or one. Short lines go up to 32 in a group, so that a block has enough threads.
// Blocks stay small so that a multiprocessor holds several, and one loads while another solves.
static Path path_in_bricks(int rows) {
  enum { BUSY_THREADS = 96, MOST_LINES = 32 };
  const int chunks = divide_up(rows, SIZED_CHUNK_ROWS);
  for (int lines = MOST_LINES; lines > 0; lines /= 2) {
    if (chunks > (lines > GROUP_LINES ? BUSY_THREADS : MOST_GROUP_THREADS) / lines) continue;
    const Path path = {SIZED_GROUP, lines, chunks, SIZED_CHUNK_ROWS};
    if ((size_t)cuda_group_size(path).bytes <= device.shared_bytes) return path;
  }
  return (Path){.kind = GENERAL_PATH};
}

static bool is_in_bricks(const Field *field) {
  return field->layout.brick && field->layout.component == BRICK_POINTS;
}

static Path line_path(const LineJob *job) {
  if (job->has_coefficients || !is_in_bricks(&job->rhs) || !is_in_bricks(&job->state)) {
    return (Path){.kind = GENERAL_PATH};
  }
  return path_in_bricks(box_extent(&job->box, 2));
}

static Path fused_path(const Backend *backend, const Decomposition *part, int axis) {
  (void)backend;
  const int rows = part->whole.hi[axis];
  if (suits_class_group(rows)) return (Path){CLASS_GROUP, GROUP_LINES, CHUNKS, CHUNK_ROWS};
  return path_in_bricks(rows);
}

// A thread keeps the factors of one line at a time, and the scratch sets the number of threads.
static size_t line_scratch(const LineJob *job) {
  if (job->path.lines) return 0;  // a line group keeps them on chip
  size_t threads = line_count(&job->box);
  size_t resident = (size_t)device.multiprocessors * RESIDENT_LINE_BLOCKS * LINE_BLOCK;
  if (threads > resident) threads = resident;
  return round_up(threads, LINE_BLOCK) * FACTOR_NUMBERS * (size_t)box_extent(&job->box, 2);
}

static size_t fused_scratch(const FusedJob *job) {
  const LineJob lines = fused_line_job(job);
  return line_scratch(&lines);
}

static size_t pipeline_scratch(const Box *box) { return box_points(*box) * FACTOR_NUMBERS; }

const Backend cuda_backend = {.name = GPU_BACKEND,
                              .has_bricks = true,
                              .own_layout = "bricks",
                              .largest_tile = 32,
                              .block_cache = 40 << 20,
                              .right_side_flops = RIGHT_SIDE_FLOPS,
                              .line_scratch = line_scratch,
                              .fused_scratch = fused_scratch,
                              .pipeline_scratch = pipeline_scratch,
                              .line_path = line_path,
                              .fused_path = fused_path,
                              .variants = cuda_variants};
