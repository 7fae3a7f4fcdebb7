// The shape of a line group that is sized at run time. Its chunks exchange values through shared
// memory, so a line may have any number of them, in any number of warps.
#pragma once

#include <type_traits>

#include "sp/cuda/line_group.cuh"
#include "sp/cuda/plan.h"

struct BlockShape : GroupSize {
  static constexpr int CHUNK_ROWS = SIZED_CHUNK_ROWS, CHUNK_PITCH = SIZED_CHUNK_PITCH,
                       QUANTITY_PITCH = CHUNK_ROWS, ROUNDS = CHUNK_ROWS / 2;
  static constexpr bool TAKES_PIECES = true;

  __host__ __device__ int threads() const { return divide_up(lines * chunks, WARP) * WARP; }
  __host__ __device__ int line_bits() const { return log_lines; }
};

// The links (see chunk_solver.cuh) through shared memory, where each chunk has a mailbox. A thread
// takes one chunk, and its three matrices in turn, so all threads reach the same barriers.
struct BlockLinks {
  int line, chunk, chunks;
  bool is_idle;  // it only fills the last warp
  number *own;   // the chunk's quantities, and after them its mailbox

  __device__ __forceinline__ BlockLinks(const BlockShape &shape, number *shared)
      : line((int)threadIdx.x & (shape.lines - 1)),
        chunk(min_int((int)threadIdx.x >> shape.log_lines, shape.chunks - 1)),
        chunks(shape.chunks),
        is_idle((int)threadIdx.x >= shape.lines * shape.chunks),
        own(shared + line * shape.line_pitch + chunk * SIZED_CHUNK_PITCH) {}

  __device__ __forceinline__ number *mailbox(int slot, int distance) const {
    return own + distance * SIZED_CHUNK_PITCH + GROUP_QUANTITIES * SIZED_CHUNK_ROWS + 2 * slot;
  }

  __device__ __forceinline__ void put(int slot, Pair pair) const {
    mailbox(slot, 0)[0] = pair.first;
    mailbox(slot, 0)[1] = pair.second;
  }

  __device__ __forceinline__ void put(int slot, Block block) const {
    put(slot, block.column[0]);
    put(slot + 1, block.column[1]);
  }

  template <int WAVES, typename... Blocks>
  __device__ __forceinline__ void post(const Pair (&pairs)[WAVES], Blocks... blocks) const {
    static_assert(2 * (FIRST_BLOCK_SLOT + 2 * sizeof...(blocks)) <= MAILBOX_NUMBERS);
    __syncthreads();  // the last post may still be read
    if (!is_idle) {
      UNROLL
      for (int wave = 0; wave < WAVES; wave++) put(wave, pairs[wave]);
      [[maybe_unused]] int slot = FIRST_BLOCK_SLOT;
      ((put(slot, blocks), slot += 2), ...);
    }
    __syncthreads();  // other threads read this one
  }

  __device__ __forceinline__ Pair from(Pair, int slot, int distance) const {
    const number *posted =
        mailbox(slot, (unsigned)(chunk + distance) < (unsigned)chunks ? distance : 0);
    return {posted[0], posted[1]};
  }

  template <typename Round>
  __device__ __forceinline__ void each_reach(Round round) const {
    _Pragma("unroll 1") for (int reach = 1; reach < chunks; reach *= 2) round(reach, false);
  }
};

// Calls visit(waves, matrix) for each matrix. `waves` is the number of its right-hand sides, as a
// std::integral_constant.
template <typename Visit>
INLINE void each_matrix(Visit visit) {
  visit(std::integral_constant<int, DRIFTING_WAVES>(), DRIFT_MATRIX);
  _Pragma("unroll 1") for (int matrix = FAST_MATRIX; matrix < MATRICES; matrix++) {
    visit(std::integral_constant<int, 1>(), matrix);
  }
}

template <int AXIS, Storage STORAGE>
INLINE void solve_group(const LineGroup<AXIS, BlockShape, STORAGE> &group, const Band &band,
                        number *shared) {
  const BlockLinks links(group.shape, shared);
  each_matrix([&](auto waves, int matrix) INLINED {
    solve_chunk<BlockShape, decltype(waves)::value>(links, band, links.own, group.piece(band),
                                                    matrix);
  });
}
