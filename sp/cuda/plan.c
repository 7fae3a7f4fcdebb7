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

GroupSize cuda_group_size(KernelPath path) {
  enum { BANKS = 128 / sizeof(number) };
  const int length = path.chunks * SIZED_CHUNK_PITCH;
  const int first_bank = max_int(BANKS / path.lines, 1);  // of the second line
  const int pitch = length + ((first_bank - length) & (BANKS - 1));
  return (GroupSize){path.lines, __builtin_ctz((unsigned)path.lines), path.chunks, pitch,
                     path.lines * pitch * (int)sizeof(number)};
}

// Chooses the size of a line group. It gets four lines if they fit on chip, and
// otherwise two or one. Short lines go up to 32 in a group, so that a block has enough threads.
// Blocks stay small so that a multiprocessor holds several, and one loads while another solves.
static KernelPath sized_path(int rows) {
  enum { BUSY_THREADS = 96, MOST_LINES = 32 };
  const int chunks = divide_up(rows, SIZED_CHUNK_ROWS);
  for (int lines = MOST_LINES; lines > 0; lines /= 2) {
    if (chunks > (lines > GROUP_LINES ? BUSY_THREADS : MOST_GROUP_THREADS) / lines) continue;
    const KernelPath path = {SIZED_GROUP, lines, chunks, SIZED_CHUNK_ROWS, .line_threads = chunks};
    if ((size_t)cuda_group_size(path).bytes <= device.shared_bytes) return path;
  }
  return (KernelPath){.kind = GENERAL_PATH, .line_threads = 1};
}

static Storage storage_in(const Layout *layout) {
  if (layout->brick) {
    if (layout->component != BRICK_POINTS) return ANY_STORAGE;
    return layout->is_paired ? PAIRED_BRICKS : BRICKS;
  }
  if (layout_is_interleaved(layout)) return layout->stride[0] == COMPONENTS ? STRUCTS : ANY_STORAGE;
  return layout->stride[0] == 1 ? PLANAR : ANY_STORAGE;
}

Storage storage_of(const Field *field, const Field *other) {
  const Storage storage = storage_in(&field->layout);
  return storage == storage_in(&other->layout) ? storage : ANY_STORAGE;
}

// With stored coefficients, each of a line's three matrices has a thread.
static KernelPath line_path(const LineJob *job) {
  if (job->has_coefficients) return (KernelPath){.kind = GENERAL_PATH, .line_threads = 3};
  if (storage_of(&job->state, &job->rhs) == ANY_STORAGE) {
    return (KernelPath){.kind = GENERAL_PATH, .line_threads = 1};
  }
  return sized_path(box_extent(&job->box, 2));
}

static KernelPath fused_path(const Backend *backend, const Decomposition *part, int axis) {
  (void)backend;
  const int rows = part->whole.hi[axis];
  if (!suits_class_group(rows)) return sized_path(rows);
  return (KernelPath){CLASS_GROUP, GROUP_LINES, CHUNKS, CHUNK_ROWS,
                      .line_threads = GROUP_THREADS / GROUP_LINES};
}

// The scratch holds the lines that are solved at one time, and so sets the number of threads. The
// rounds are even, since a last round of a few lines would take nearly as long as a full one.
static size_t line_scratch(const LineJob *job) {
  const size_t lines = line_count(&job->box);
  if (job->path.lines || !lines) return 0;  // a line group keeps them on chip
  const size_t block = job->has_coefficients ? WARP : LINE_BLOCK;
  const int blocks = job->has_coefficients ? RESIDENT_MATRIX_BLOCKS : RESIDENT_LINE_BLOCKS;
  const size_t resident = (size_t)(device.multiprocessors * blocks) * block;
  const size_t rounds = round_up(lines, resident) / resident;
  return round_up((lines + rounds - 1) / rounds, block) * FACTOR_NUMBERS *
         (size_t)box_extent(&job->box, 2);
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
                              .cache_line = GPU_CACHE_LINE,
                              .solver_major = layout_solver_major,
                              .blas = &cuda_library,
                              .times_later = true,
                              .update_flops = UPDATE_FLOPS,
                              .block_cache = 40 << 20,
                              .multiprocessors = PLANNED_MULTIPROCESSORS,
                              .right_side_flops = RIGHT_SIDE_FLOPS,
                              .line_scratch = line_scratch,
                              .fused_scratch = fused_scratch,
                              .pipeline_scratch = pipeline_scratch,
                              .pipeline_path = {.line_threads = 1},
                              .line_path = line_path,
                              .fused_path = fused_path,
                              .variants = cuda_variants};
