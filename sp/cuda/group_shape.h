// The line group that is compiled for the class: 2x2 whole lines, each cut into chunks that are
// short enough for one thread's registers. These sizes are the reason to build for a given class.
#pragma once

#include "sp/cuda/plan.h"
#include "sp/cuda/platform.h"

enum {
  // Class D's lines are the longest that fit in a warp's registers. Classes E and F get the same
  // line group as D.
  TUNED_ROWS = CLASS_POINTS - 2 < 406 ? CLASS_POINTS - 2 : 406,
  CHUNKS = TUNED_ROWS <= 104 && WARP == 32 ? 8 : (TUNED_ROWS <= 208 ? 16 : 32),
  CHUNK_ROWS = TUNED_ROWS <= 4 * CHUNKS ? 4 : (TUNED_ROWS + CHUNKS - 1) / CHUNKS,
  GROUP_ROWS = CHUNKS * CHUNK_ROWS,
  GROUP_LINES = 4,

  // A thread for each matrix of each chunk. The threads take a line group's points in rounds.
  GROUP_THREADS = 3 * GROUP_LINES * CHUNKS,
  GROUP_ROUNDS = (GROUP_LINES * GROUP_ROWS + GROUP_THREADS - 1) / GROUP_THREADS,
  // A chunk's factors need about this many registers. With fewer, spills cost more than the
  // occupancy gains.
  GROUP_REGISTERS = CHUNK_ROWS <= 8 ? 128 : 168,
  RESIDENT_GROUPS = 65536 / (GROUP_THREADS * GROUP_REGISTERS),

  // The pitches in shared memory. The padding sends the lanes of a warp to different banks.
  CHUNK_PITCH = CHUNK_ROWS | 1,
  LINE_PITCH = CHUNKS * CHUNK_PITCH + (CHUNKS >= 16 ? 16 / GROUP_LINES : 0),
  QUANTITY_PITCH = GROUP_LINES * LINE_PITCH,
  GROUP_BYTES = GROUP_QUANTITIES * QUANTITY_PITCH * (int)sizeof(number),

  // A block that prefetches also holds two fields of its next line group. It holds as many rounds
  // of them as leave room for the other resident blocks. CUDA reserves 1 KiB for each block.
  ROUND_BYTES = GROUP_THREADS * (int)sizeof(number[2 * COMPONENTS]),
  SPARE_ROUNDS =
      ((PLANNED_SHARED_BYTES + 1024) / RESIDENT_GROUPS - 1024 - GROUP_BYTES) / ROUND_BYTES,
  PREFETCHED_ROUNDS =
      SPARE_ROUNDS > GROUP_ROUNDS ? GROUP_ROUNDS : (SPARE_ROUNDS > 1 ? SPARE_ROUNDS : 1),
  PREFETCHING_BYTES = GROUP_BYTES + PREFETCHED_ROUNDS * ROUND_BYTES
};
