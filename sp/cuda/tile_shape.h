// The class's own tile: 2x2 whole lines, each cut into chunks that are short enough for one
// thread's registers. The chunks are sized for the class, which is what a class's build buys.
#pragma once

#include "sp/cuda/plan.h"
#include "sp/cuda/platform.h"

enum {
  // A warp's registers hold no longer line than class D's. Classes E and F keep its tile.
  TUNED_ROWS = CLASS_POINTS - 2 < 406 ? CLASS_POINTS - 2 : 406,
  CHUNKS = TUNED_ROWS <= 104 && WARP == 32 ? 8 : (TUNED_ROWS <= 208 ? 16 : 32),
  CHUNK_ROWS = TUNED_ROWS <= 4 * CHUNKS ? 4 : (TUNED_ROWS + CHUNKS - 1) / CHUNKS,
  TILE_ROWS = CHUNKS * CHUNK_ROWS,
  TILE_LINES = 4,

  // A thread for each matrix of each chunk. The threads take a tile's points in rounds.
  TILE_THREADS = 3 * TILE_LINES * CHUNKS,
  TILE_ROUNDS = (TILE_LINES * TILE_ROWS + TILE_THREADS - 1) / TILE_THREADS,
  // A chunk's factors need about this many registers. With fewer, spills cost more than the
  // occupancy gains.
  TILE_REGISTERS = CHUNK_ROWS <= 8 ? 128 : 168,
  RESIDENT_TILES = 65536 / (TILE_THREADS * TILE_REGISTERS),

  // In shared memory. The padding sends the lanes of a warp to different banks.
  CHUNK_PITCH = CHUNK_ROWS | 1,
  LINE_PITCH = CHUNKS * CHUNK_PITCH + (CHUNKS >= 16 ? 16 / TILE_LINES : 0),
  QUANTITY_PITCH = TILE_LINES * LINE_PITCH,
  TILE_BYTES = TILE_QUANTITIES * QUANTITY_PITCH * (int)sizeof(number),

  // A block that prefetches also holds two fields of its next tile. It takes as many rounds of
  // them as leave room for the other resident blocks, for each of which CUDA reserves 1 KiB.
  ROUND_BYTES = TILE_THREADS * (int)sizeof(number[2 * COMPONENTS]),
  SPARE_ROUNDS = ((PLANNED_SHARED_BYTES + 1024) / RESIDENT_TILES - 1024 - TILE_BYTES) / ROUND_BYTES,
  PREFETCHED_ROUNDS =
      SPARE_ROUNDS > TILE_ROUNDS ? TILE_ROUNDS : (SPARE_ROUNDS > 1 ? SPARE_ROUNDS : 1),
  PREFETCHING_BYTES = TILE_BYTES + PREFETCHED_ROUNDS * ROUND_BYTES
};
