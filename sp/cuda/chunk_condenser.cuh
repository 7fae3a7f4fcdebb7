// Finds the relations of both ends of a piece that lies in shared memory. Each thread condenses its
// chunk in one sweep, and then neighbouring runs of chunks are joined, doubling in length.
#pragma once

#include "sp/cuda/block_shape.cuh"

template <int WAVES>
struct Ends {
  Relation<WAVES> head, tail;
};

// Reads the Columns just before and after this chunk from the neighbouring chunks in shared memory.
// At an end of the piece, the caller's value stays.
INLINE void take_staged_neighbours(const BlockLinks &links, Column *before, Column *last) {
  constexpr int ROWS = BlockShape::CHUNK_ROWS, PITCH = BlockShape::CHUNK_PITCH;
  if (links.chunk > 0) *before = staged_column<BlockShape>(links.own - PITCH + ROWS - 1);
  if (links.chunk < links.chunks - 1) *last = staged_column<BlockShape>(links.own + PITCH);
}

// `before` and `last` are the columns beyond the chunk. The last chunk may have just one row: its
// ends then each hold one unknown of a neighbour, which the algebra passes through.
template <int WAVES>
INLINE Ends<WAVES> condense_chunk(const BlockLinks &links, const Band &band, Piece piece,
                                  int matrix, Column before, Column last) {
  constexpr int ROWS = BlockShape::CHUNK_ROWS;
  const number *waves = links.own + first_wave_of(matrix) * BlockShape::QUANTITY_PITCH;
  const int first = piece.lo + links.chunk * ROWS, rows = min_int(ROWS, piece.hi - first);
  Column here = staged_column<BlockShape>(links.own);
  ChunkSweep<WAVES> sweep;
  _Pragma("unroll 1") for (int k = 0; k < rows; k++) {
    const Column after = k + 1 < rows ? staged_column<BlockShape>(links.own + k + 1) : last;
    real rhs[WAVES];
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) {
      rhs[wave] = waves[wave * BlockShape::QUANTITY_PITCH + k];
    }
    sweep.eliminate(entry_below(before, matrix),
                    diagonal_entry(diagonal_weight(&band, first + k), here),
                    entry_above(after, matrix), false, rhs);
    sweep.extend_head();
    before = here;
    here = after;
  }
  return {sweep.head, sweep.tail()};
}

// Joins two neighbouring runs of chunks, and returns the new relation of the first run's `outer`
// end. That run's `inner` end meets the other run's `facing` end.
template <int WAVES>
INLINE Relation<WAVES> joined(const Relation<WAVES> &outer, const Relation<WAVES> &inner,
                              const Relation<WAVES> &facing) {
  Block through = block_times(outer.far, block_feedback(block_times(facing.near, inner.near)));
  Relation<WAVES> whole = {{},
                           block_times(through, facing.far),
                           block_plus(outer.near, through, block_times(facing.near, inner.far))};
  UNROLL
  for (int wave = 0; wave < WAVES; wave++) {
    whole.value[wave] = pair_plus(outer.value[wave], through,
                                  pair_plus(facing.value[wave], facing.near, inner.value[wave]));
  }
  return whole;
}

// All threads call this together. The first chunk's thread gets the ends of the whole piece.
template <int WAVES>
INLINE Ends<WAVES> join_chunks(const BlockLinks &links, Ends<WAVES> own) {
  links.each_reach([&](int reach, bool) INLINED {
    auto of_next_run = [&](Relation<WAVES> end) INLINED {
      links.post(end.value, end.far, end.near);
      UNROLL
      for (int wave = 0; wave < WAVES; wave++) end.value[wave] = links.from({}, wave, reach);
      end.far = block_from(links, {}, FIRST_BLOCK_SLOT, reach);
      end.near = block_from(links, {}, SECOND_BLOCK_SLOT, reach);
      return end;
    };
    const Ends<WAVES> next = {of_next_run(own.head), of_next_run(own.tail)};
    if (links.chunk + reach < links.chunks) {
      own = {joined(own.head, own.tail, next.head), joined(next.tail, next.head, own.tail)};
    }
  });
  return own;
}
