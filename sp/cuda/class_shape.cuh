// The shape of the line group that is compiled for the class. All its sizes are constants.
#pragma once

#include "sp/cuda/group_shape.h"
#include "sp/cuda/line_group.cuh"

struct ClassShape {
  static constexpr int CHUNK_ROWS = ::CHUNK_ROWS, CHUNK_PITCH = ::CHUNK_PITCH,
                       QUANTITY_PITCH = ::QUANTITY_PITCH, BYTES = GROUP_BYTES;
  static constexpr int lines = GROUP_LINES, chunks = CHUNKS, line_pitch = LINE_PITCH;
  static constexpr int THREADS = GROUP_THREADS, ROUNDS = GROUP_ROUNDS, BLOCKS = RESIDENT_GROUPS;
  static constexpr bool TAKES_PIECES = false;

  static_assert(THREADS == MATRICES * lines * chunks && lines * chunks % WARP == 0,
                "a warp works on one matrix");

  static constexpr __host__ __device__ int threads() { return THREADS; }
  static constexpr __host__ __device__ int line_bits() { return 2; }
};

// A line's chunks are neighbouring lanes of a warp.
struct WarpLinks {
  static constexpr int chunks = CHUNKS;
  static constexpr bool is_idle = false;
  int chunk;

  template <typename... Values>
  __device__ __forceinline__ void post(const Values &...) const {}

  __device__ __forceinline__ Pair from(Pair own, int, int distance) const {
    return {shuffle(own.first, distance, CHUNKS), shuffle(own.second, distance, CHUNKS)};
  }

  template <typename Round>
  __device__ __forceinline__ void each_reach(Round round) const {
    UNROLL
    for (int reach = 1; reach < CHUNKS; reach *= 2) round(reach, 2 * reach == CHUNKS);
  }
};

// A thread takes one matrix of one chunk.
template <int AXIS, Storage STORAGE>
INLINE void solve_group(const LineGroup<AXIS, ClassShape, STORAGE> &group, const Band &band,
                        number *shared) {
  const WarpLinks links = {(int)(group.thread % CHUNKS)};
  int line = group.thread / CHUNKS % GROUP_LINES;
  // This halves the spills of the x pass, but would add to those of the others.
  if (AXIS == X && ClassShape::chunks == WARP) line = from_first_lane(line);
  number *own = shared + line * LINE_PITCH + links.chunk * CHUNK_PITCH;
  // If the compiler cannot see that a warp stays together, it makes a second copy of the solver.
  const int matrix = from_first_lane((int)group.thread / (CHUNKS * GROUP_LINES));
  if (matrix == DRIFT_MATRIX) {
    solve_chunk<ClassShape, DRIFTING_WAVES>(links, band, own, group.piece(band), DRIFT_MATRIX);
  } else {
    solve_chunk<ClassShape, 1>(links, band, own, group.piece(band), matrix);
  }
}
