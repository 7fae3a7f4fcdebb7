#include "sp/cuda/plan.h"

#include <stdio.h>

#include "sp/cuda/tile_shape.h"
#include "sp/kernels/fused.h"

static CudaLimits device = {.shared_bytes = PLANNED_SHARED_BYTES,
                            .multiprocessors = PLANNED_MULTIPROCESSORS};

void cuda_set_limits(CudaLimits limits) { device = limits; }

CudaLimits cuda_limits(void) { return device; }

// With more padding than this, a tile of the line's own size is taken.
bool cuda_suits_class_tile(int rows) {
  return TILE_BYTES <= device.shared_bytes && rows <= TILE_ROWS && 8 * rows >= 7 * TUNED_ROWS;
}

static TileSize tile_of(int log_lines, int chunks) {
  enum { BANKS = 128 / sizeof(number) };
  const int lines = 1 << log_lines, length = chunks * SIZED_CHUNK_PITCH;
  const int first_bank = max_int(BANKS / lines, 1);  // of the second line
  const int pitch = length + ((first_bank - length) & (BANKS - 1));
  return (TileSize){lines, log_lines, chunks, pitch, lines * pitch * (int)sizeof(number)};
}

// The four lines of a brick if they fit, and more of short lines, to give the threads work. Blocks
// stay small so that a multiprocessor has several, one loading while another solves.
TileSize cuda_tile_size(int rows) {
  enum { BUSY_THREADS = 96, MOST_LOG_LINES = 5 };
  const int chunks = divide_up(rows, SIZED_CHUNK_ROWS);
  for (int log_lines = MOST_LOG_LINES; log_lines >= 0; log_lines--) {
    if (chunks > (log_lines > 2 ? BUSY_THREADS : MOST_TILE_THREADS) >> log_lines) continue;
    TileSize size = tile_of(log_lines, chunks);
    if ((size_t)size.bytes <= device.shared_bytes) return size;
  }
  return (TileSize){0};
}

bool cuda_solves_on_chip(int rows) {
  return cuda_suits_class_tile(rows) || cuda_tile_size(rows).lines;
}

bool cuda_holds_on_chip(const LineJob *job) {
  return job->rhs.layout.brick && job->state.layout.brick && !job->has_coefficients &&
         job->rhs.layout.component == BRICK_POINTS && job->state.layout.component == BRICK_POINTS &&
         cuda_tile_size(box_extent(&job->box, 2)).lines;
}

// A thread keeps the factors of one line at a time, and the scratch sets the number of threads.
static size_t line_scratch(const LineJob *job) {
  if (cuda_holds_on_chip(job)) return 0;
  size_t threads = line_count(&job->box);
  size_t resident = (size_t)device.multiprocessors * RESIDENT_LINE_BLOCKS * LINE_BLOCK;
  if (threads > resident) threads = resident;
  return round_up(threads, LINE_BLOCK) * FACTOR_NUMBERS * (size_t)box_extent(&job->box, 2);
}

static size_t fused_scratch(const FusedJob *job) {
  LineJob lines = fused_line_job(job);
  return cuda_solves_on_chip(lines.band.rows) ? 0 : line_scratch(&lines);
}

static const char *fused_path(int rows) {
  static char text[64];
  if (!cuda_solves_on_chip(rows)) return "general path";
  if (cuda_suits_class_tile(rows)) {
    snprintf(text, sizeof text, "on chip, %d chunks of %d rows", CHUNKS, CHUNK_ROWS);
  } else {
    const TileSize size = cuda_tile_size(rows);
    snprintf(text, sizeof text, "on chip, tiles of %d x %d rows", size.lines,
             size.chunks * SIZED_CHUNK_ROWS);
  }
  return text;
}

const Backend cuda_backend = {.name = GPU_BACKEND,
                              .has_bricks = true,
                              .largest_tile = 32,
                              .line_scratch = line_scratch,
                              .holds_on_chip = cuda_holds_on_chip};

// Weak, since a build without CUDA plans with these kernels and never runs them.
void cuda_run_fused(const FusedJob *job) __attribute__((weak));

const FusedKernels cuda_fused = {.backend = GPU_BACKEND,
                                 .first_pass_end = X,
                                 .forms_right_side = cuda_solves_on_chip,
                                 .layout = layout_bricks,
                                 .scratch = fused_scratch,
                                 .path = fused_path,
                                 .run = cuda_run_fused};
