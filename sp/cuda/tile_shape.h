// The fused kernel's tile: 2x2 whole lines, each cut into chunks that are short enough for one
// thread's registers. The chunks are sized for the class, which is what a class's build buys.
#pragma once

enum {
  // Longer lines than class D's do not fit in shared memory. Classes E and F take the general
  // path, and keep class D's tile for smaller grids.
  TUNED_ROWS = CLASS_POINTS - 2 < 406 ? CLASS_POINTS - 2 : 406,
  CHUNKS = TUNED_ROWS <= 104 ? 8 : (TUNED_ROWS <= 208 ? 16 : 32),
  CHUNK_ROWS = TUNED_ROWS <= 4 * CHUNKS ? 4 : (TUNED_ROWS + CHUNKS - 1) / CHUNKS,
  TILE_ROWS = CHUNKS * CHUNK_ROWS,
  TILE_LINES = 4,

  // In shared memory. The padding sends the lanes of a warp to different banks.
  CHUNK_PITCH = CHUNK_ROWS | 1,
  LINE_PITCH = CHUNKS * CHUNK_PITCH + (CHUNKS >= 16 ? 16 / TILE_LINES : 0),
  QUANTITY_PITCH = TILE_LINES * LINE_PITCH,
  TILE_QUANTITIES = 8,  // five waves, and the three parts of a Column
  TILE_BYTES = TILE_QUANTITIES * QUANTITY_PITCH * 8
};
