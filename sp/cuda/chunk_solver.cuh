// Solves a line that lies in shared memory, exactly, with a thread for each chunk.
//
// A chunk is a few consecutive rows of a line. Its first two unknowns are its head, and its last
// two are its tail. A thread takes one matrix over one chunk, and keeps its factors in registers. A
// sweep gives the chunk's head in terms of the previous chunk's tail and its own. The tails now
// form a 2x2 block tridiagonal system, which the threads solve by cyclic reduction. Last, each
// thread solves the rows between the two tails. It eliminates their right-hand sides (the waves) a
// second time, which costs less than storing them would.
//
// A Links type carries values between the threads of a line's chunks. All threads call post(pairs,
// up to two blocks) together. Then from(own, slot, distance) returns the value that the chunk
// `distance` further along the line has posted in that slot. Past an end of the line, a thread gets
// its own value, which it multiplies by zero.
#pragma once

#include "sp/cuda/chunk_sweep.cuh"

enum { BELOW_QUANTITY = COMPONENTS, ABOVE_QUANTITY, SOUND_QUANTITY };

// A slot holds one Pair. The first slots are for the waves, and each Block then takes two.
enum { FIRST_BLOCK_SLOT = DRIFTING_WAVES, SECOND_BLOCK_SLOT = FIRST_BLOCK_SLOT + 2 };

// The rows lo <= row < hi of a line.
struct Piece {
  int lo, hi;
};

template <typename Links>
INLINE Block block_from(const Links &links, Block own, int slot, int distance) {
  return {
      {links.from(own.column[0], slot, distance), links.from(own.column[1], slot + 1, distance)}};
}

template <typename Shape>
INLINE Column staged_column(const number *place) {
  return {place[BELOW_QUANTITY * Shape::QUANTITY_PITCH],
          place[ABOVE_QUANTITY * Shape::QUANTITY_PITCH],
          place[SOUND_QUANTITY * Shape::QUANTITY_PITCH]};
}

INLINE int first_wave_of(int matrix) {
  return matrix == DRIFT_MATRIX ? 0 : FAST_WAVE + matrix - FAST_MATRIX;
}

template <typename Shape, int WAVES, typename Links>
struct ChunkSolver {
  static constexpr int CHUNK_ROWS = Shape::CHUNK_ROWS, CHUNK_PITCH = Shape::CHUNK_PITCH;
  static constexpr int INNER_ROWS = CHUNK_ROWS - 2;  // before the tail
  static constexpr bool HOLDS_WAVE = WAVES == 1;     // three would not fit the registers
  const Links &links;
  const Band &band;
  const number *quantities;  // at the chunk's first row
  number *waves;             // the same, from this matrix's first wave
  Pivot pivots[INNER_ROWS];
  real held_wave[INNER_ROWS];
  Pair tail[WAVES];

  __device__ __forceinline__ number &staged(int wave, int k) {
    return waves[wave * Shape::QUANTITY_PITCH + k];
  }

  // A line's first and last chunk read one of their own columns in place of a missing one.
  __device__ __forceinline__ Column column(int k) const {
    if (k < 0) {
      k = links.chunk > 0 ? CHUNK_ROWS - 1 - CHUNK_PITCH : 0;
    } else if (k == CHUNK_ROWS) {
      k = links.chunk < links.chunks - 1 ? CHUNK_PITCH : 0;
    }
    return staged_column<Shape>(quantities + k);
  }

  __device__ __forceinline__ void eliminate(ChunkSweep<WAVES> &sweep, Piece piece, int matrix) {
    Column before = column(-1), here = column(0);
    UNROLL
    for (int k = 0; k < CHUNK_ROWS; k++) {
      const int row = piece.lo + links.chunk * CHUNK_ROWS + k;
      const Column after = column(k + 1);
      real rhs[WAVES];
      UNROLL
      for (int wave = 0; wave < WAVES; wave++) rhs[wave] = staged(wave, k);
      const Pivot pivot = sweep.eliminate(entry_below(before, matrix),
                                          diagonal_entry(diagonal_weight(&band, row), here),
                                          entry_above(after, matrix), row >= piece.hi, rhs);
      if (k < INNER_ROWS) {
        sweep.extend_head();
        pivots[k] = pivot;
        held_wave[k] = rhs[0];
      }
      before = here;
      here = after;
    }
  }

  __device__ __forceinline__ void solve_tails(const ChunkSweep<WAVES> &sweep) {
    const Relation<WAVES> &head = sweep.head, own = sweep.tail();
    // A tail counts its two rows in the other direction than a head does.
    const Block from_own = {{head.far.column[1], head.far.column[0]}};
    const Block across = links.chunk < links.chunks - 1 ? own.near : Block{};
    links.post(head.value, from_own, head.near);
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) {
      tail[wave] = pair_plus(own.value[wave], across, links.from(head.value[wave], wave, 1));
    }
    reduce(links.chunk > 0 ? own.far : Block{},
           block_times(across, block_from(links, from_own, FIRST_BLOCK_SLOT, 1)),
           block_times(across, block_from(links, head.near, SECOND_BLOCK_SLOT, 1)));
  }

  __device__ __forceinline__ Block close_loop(Block loop) {
    Block feedback = block_feedback(loop);
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) tail[wave] = pair_times(feedback, tail[wave]);
    return feedback;
  }

  // Solves  tail = value + earlier (the tail before) + later (the tail after) + loop (itself).
  // Each round doubles the distance to those two.
  __device__ __forceinline__ void reduce(Block earlier, Block later, Block loop) {
    links.each_reach([&](int reach, bool is_last) INLINED {
      Block feedback = close_loop(loop);
      earlier = block_times(feedback, earlier);
      later = block_times(feedback, later);
      links.post(tail, earlier, later);
      UNROLL
      for (int wave = 0; wave < WAVES; wave++) {
        Pair value = pair_plus(tail[wave], earlier, links.from(tail[wave], wave, -reach));
        tail[wave] = pair_plus(value, later, links.from(tail[wave], wave, reach));
      }
      loop = block_times(earlier, block_from(links, later, SECOND_BLOCK_SLOT, -reach));
      loop = block_plus(loop, later, block_from(links, earlier, FIRST_BLOCK_SLOT, reach));
      if (is_last) return;  // the compiler keeps even a shuffle whose result is unused
      earlier = block_times(earlier, block_from(links, earlier, FIRST_BLOCK_SLOT, -reach));
      later = block_times(later, block_from(links, later, SECOND_BLOCK_SLOT, reach));
    });
    close_loop(loop);
  }

  __device__ __forceinline__ void solve_between(int wave, Pair previous) {
    real y[INNER_ROWS];
    UNROLL
    for (int k = 0; k < INNER_ROWS; k++) {
      y[k] = advance(pivots[k], previous, HOLDS_WAVE ? held_wave[k] : staged(wave, k));
    }
    real next = tail[wave].first, second = tail[wave].second;
    staged(wave, INNER_ROWS) = next;
    staged(wave, INNER_ROWS + 1) = second;
    UNROLL
    for (int k = INNER_ROWS - 1; k >= 0; k--) {
      const real x = backward(pivots[k].upper, y[k], next, second);
      staged(wave, k) = x;
      second = next;
      next = x;
    }
  }

  __device__ __forceinline__ void finish() {
    links.post(tail);
    if (links.is_idle) return;
    forget_loaded_values();
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) {
      const Pair previous = links.from(tail[wave], wave, -1);
      solve_between(wave, links.chunk > 0 ? previous : Pair{});
    }
  }
};

// All the threads that the links join must call this together.
template <typename Shape, int WAVES, typename Links>
INLINE void solve_chunk(const Links &links, const Band &band, number *quantities, Piece piece,
                        int matrix) {
  number *waves = quantities + first_wave_of(matrix) * Shape::QUANTITY_PITCH;
  ChunkSolver<Shape, WAVES, Links> solver = {links, band, quantities, waves, {}, {}, {}};
  ChunkSweep<WAVES> sweep;
  if (!links.is_idle) solver.eliminate(sweep, piece, matrix);
  solver.solve_tails(sweep);
  solver.finish();
}
