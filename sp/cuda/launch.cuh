// Checked calls and launches, and the walk over a box with one thread a point.
#pragma once

#include <climits>

#include "common/fail.h"
#include "sp/cuda/real.cuh"
#include "sp/kernels/jobs.h"

static inline void check_call(cudaError_t status, const char *call, const char *file, int line) {
  if (status == cudaSuccess) return;
  fail(EXIT_MACHINE, GPU_PLATFORM ": %s, in %s at %s:%d", cudaGetErrorString(status), call, file,
       line);
}

#define CHECK(call) check_call(call, #call, __FILE__, __LINE__)

// A fault inside the kernel shows at the next call that waits for it.
template <typename Job>
void launch(void (*kernel)(Job), size_t blocks, int threads, size_t shared_bytes, const Job &job) {
  if (blocks == 0) return;
  if (blocks > INT_MAX) fail(EXIT_MACHINE, "a launch of %zu blocks is past CUDA's limit", blocks);
  LAUNCH_KERNEL(kernel, (unsigned)blocks, threads, shared_bytes, job);
  CHECK(cudaGetLastError());
}

// Rectangles of width x height points cover each plane of a box. Blocks are numbered in one
// dimension, because CUDA's other two end at 65535.
static inline size_t patch_count(const Box &box, int width, int height) {
  return (size_t)divide_up(box_extent(&box, 0), width) * divide_up(box_extent(&box, 1), height) *
         box_extent(&box, 2);
}

INLINE Site patch_corner(const Box &box, int width, int height, unsigned patch) {
  unsigned across = divide_up(box_extent(&box, 0), width);
  unsigned down = divide_up(box_extent(&box, 1), height), strip = patch / across;
  return {{box.lo[0] + (int)(patch % across) * width, box.lo[1] + (int)(strip % down) * height,
           box.lo[2] + (int)(strip / down)}};
}

constexpr int POINT_BLOCK_WIDTH = 32, POINT_BLOCK_ROWS = 4;
constexpr int POINT_BLOCK_THREADS = POINT_BLOCK_WIDTH * POINT_BLOCK_ROWS;

// This thread's point in a kernel that launch_over_box() starts. It may lie beyond the box.
INLINE Site walked_site(const Box &box) {
  Site site = patch_corner(box, POINT_BLOCK_WIDTH, POINT_BLOCK_ROWS, blockIdx.x);
  site.at[0] += (int)threadIdx.x % POINT_BLOCK_WIDTH;
  site.at[1] += (int)threadIdx.x / POINT_BLOCK_WIDTH;
  return site;
}

INLINE bool is_in_box(Site walked, const Box &box) {
  return walked.at[0] < box.hi[0] && walked.at[1] < box.hi[1];
}

template <typename Job>
void launch_over_box(void (*kernel)(Job), const Job &job) {
  launch(kernel, patch_count(job.box, POINT_BLOCK_WIDTH, POINT_BLOCK_ROWS), POINT_BLOCK_THREADS, 0,
         job);
}

// Clears is_paired in a job's fields, and returns whether any had it set. In a kernel, this lets
// the compiler drop the code for paired bricks. The host calls it on a copy, as a test.
HOST_INLINE bool drop_pairs(Field &field) {
  const bool was_paired = field.layout.is_paired;
  field.layout.is_paired = false;
  return was_paired;
}

HOST_INLINE bool drop_pairs(PointJob &job) {
  bool was_paired = drop_pairs(job.state);
  was_paired |= drop_pairs(job.forcing);
  was_paired |= drop_pairs(job.rhs);
  was_paired |= drop_pairs(job.out);
  return was_paired;
}

HOST_INLINE bool drop_pairs(CopyJob &job) {
  bool was_paired = false;
  UNROLL
  for (int n = 0; n < MOST_MOVES; n++) {
    was_paired |= drop_pairs(job.moves[n].from);
    was_paired |= drop_pairs(job.moves[n].to);
  }
  return was_paired;
}

HOST_INLINE bool drop_pairs(InterfaceJob &) { return false; }

template <typename Job, void (*visit)(const Job *, Site), bool HAS_PAIRS>
__global__ void __launch_bounds__(POINT_BLOCK_THREADS) walk_kernel(Job job) {
  if (!HAS_PAIRS) drop_pairs(job);
  const Site site = walked_site(job.box);
  if (is_in_box(site, job.box)) visit(&job, site);
}

template <typename Job, void (*visit)(const Job *, Site)>
void walk(const Job *job) {
  Job copy = *job;
  const bool has_pairs = drop_pairs(copy);
  launch_over_box(has_pairs ? walk_kernel<Job, visit, true> : walk_kernel<Job, visit, false>, *job);
}
