// Copies between any two layouts, with either one thread for each point or one block for each tile.
#include <cstdint>

#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/kernels/point_kernels.h"

namespace {

// Divides numbers below 2^31 by a product and a shift, which is a tenth of a division's work.
struct Divisor {
  unsigned divisor, multiplier;
  int shift = 31;

  explicit Divisor(int by) : divisor(max_int(by, 1)) {
    while (UINT64_C(1) << (shift - 31) < divisor) shift++;
    multiplier = (unsigned)(((UINT64_C(1) << shift) + divisor - 1) / divisor);
  }

  // Returns the remainder.
  __device__ __forceinline__ int divide(unsigned &value) const {
    const unsigned dividend = value;
    value = (unsigned)((uint64_t)dividend * multiplier >> shift);
    return (int)(dividend - value * divisor);
  }
};

// The source or the destination of a move, as a tile sees it. A line of the tile consists of five
// runs of SIDE numbers that are contiguous in memory. Each run is one component, or in an array of
// structs, one fifth of SIDE structs. The host works out these strides, since a thread of a small
// tile moves only five numbers and would spend most of its time on them.
struct End {
  char *data;                                                     // at the box's corner
  ptrdiff_t line_stride, point_stride, plane_stride, run_stride;  // in bytes
  int lane_pitch, line_pitch, run_pitch;                          // in shared memory
  int points, lines;                                              // of the box
  int is_interleaved, runs_along_0;
};

struct TileMove {
  End from, to;
  int components;
};

struct TileJob {
  Divisor count, tiles_along_0, tiles_along_1;  // they number the blocks
  TileMove moves[MOST_MOVES];
};

// A SIDE x SIDE square of structs in shared memory.
template <int SIDE>
struct Tile {
  // A row of odd length spreads a column over the banks of shared memory. Within a row, the odd
  // size of a struct does the same.
  static constexpr int ROW = COMPONENTS * SIDE + 1, NUMBERS = SIDE * ROW;
  static constexpr int THREADS = SIDE < 16 ? 64 : 256, LINES_AT_ONCE = THREADS / SIDE;
  static constexpr int LINES_A_THREAD = SIDE / LINES_AT_ONCE, ROUNDS = COMPONENTS * LINES_A_THREAD;

  // Left to itself, nvcc saves a large tile's registers by loading it in two parts.
  static constexpr int BLOCKS = LINES_A_THREAD > 1 ? 3 : 0;

  static bool runs_along_0(const Field &field) {
    return field.layout.stride[0] < field.layout.stride[1];
  }

  static End end_of(const Field &field, const Box &box, bool rows_along_0) {
    const Layout &layout = field.layout;
    const bool is_interleaved = layout_is_interleaved(&layout), along_0 = runs_along_0(field);
    const bool follows_rows = along_0 == rows_along_0;
    constexpr ptrdiff_t BYTES = sizeof(number);
    return {(char *)(field.data + layout_offset(&layout, 0, box.lo)),
            BYTES * layout.stride[along_0 ? 1 : 0],
            BYTES * layout.stride[along_0 ? 0 : 1],
            BYTES * layout.stride[2],
            BYTES * (is_interleaved ? SIDE : layout.component),
            is_interleaved ? 1 : (follows_rows ? COMPONENTS : ROW),
            follows_rows ? ROW : COMPONENTS,
            is_interleaved ? SIDE : 1,
            box_extent(&box, along_0 ? 0 : 1),
            box_extent(&box, along_0 ? 1 : 0),
            is_interleaved,
            along_0};
  }

  // At most one end of a move is an array of structs. The tile's rows run along that end's
  // contiguous axis, or along the destination's if neither end has structs.
  static TileJob job_for(const CopyJob &copy) {
    const int extent_0 = box_extent(&copy.box, 0), extent_1 = box_extent(&copy.box, 1);
    TileJob job = {Divisor(copy.count),
                   Divisor(divide_up(extent_0, SIDE)),
                   Divisor(divide_up(extent_1, SIDE)),
                   {}};
    for (int n = 0; n < copy.count; n++) {
      const Move &move = copy.moves[n];
      const bool rows_along_0 =
          runs_along_0(layout_is_interleaved(&move.from.layout) ? move.from : move.to);
      job.moves[n] = {end_of(move.from, copy.box, rows_along_0),
                      end_of(move.to, copy.box, rows_along_0), move.components};
    }
    return job;
  }

  // Calls visit(round, number in the field, number in the tile) for this thread's share of the
  // tile. Successive threads get successive addresses in the field, so the accesses coalesce.
  template <typename Visit>
  static __device__ __forceinline__ void in_memory_order(const End &end, int components,
                                                         Site corner, number *tile, Visit visit) {
    const int lane = threadIdx.x % SIDE, own_line = threadIdx.x / SIDE;
    const int point = end.runs_along_0 ? corner.at[0] : corner.at[1];
    const int line = (end.runs_along_0 ? corner.at[1] : corner.at[0]) + own_line;
    const int points = end.points - point;
    const int lines = end.lines - line;
    const int runs_of_structs = (int)((unsigned)(COMPONENTS * points - lane + SIDE - 1) / SIDE);
    const int runs = end.is_interleaved ? runs_of_structs : (lane < points ? components : 0);
    char *first = end.data + lane * sizeof(number) + (unsigned)point * end.point_stride +
                  (unsigned)line * end.line_stride + (unsigned)corner.at[2] * end.plane_stride;
    number *first_place = tile + (own_line * end.line_pitch + lane * end.lane_pitch);
    UNROLL
    for (int n = 0; n < LINES_A_THREAD; n++) {
      const int own_runs = n * LINES_AT_ONCE < lines ? runs : 0;
      char *address = first;
      number *place = first_place;
      UNROLL
      for (int run = 0; run < COMPONENTS; run++) {
        if (run < own_runs) visit(n * COMPONENTS + run, *(number *)address, *place);
        address += end.run_stride;
        place += end.run_pitch;
      }
      first += LINES_AT_ONCE * end.line_stride;
      first_place += LINES_AT_ONCE * end.line_pitch;
    }
  }
};

template <int SIDE>
__global__ void LAUNCH_BOUNDS(Tile<SIDE>::THREADS, Tile<SIDE>::BLOCKS)
    tile_kernel(const __grid_constant__ TileJob job) {
  using T = Tile<SIDE>;
  SHARED_NUMBERS(tile);
  unsigned serial = blockIdx.x;
  const TileMove &move = job.moves[job.count.divide(serial)];
  const Site corner = {{SIDE * job.tiles_along_0.divide(serial),
                        SIDE * job.tiles_along_1.divide(serial), (int)serial}};
  const int components = move.components;
  auto each_number = [&](const End &end, auto visit)
                         INLINED { T::in_memory_order(end, components, corner, tile, visit); };
  number held[T::ROUNDS];  // so that all loads are in flight before the first is needed
  each_number(move.from, [&](int n, number &from, number &) INLINED { held[n] = from; });
  each_number(move.from, [&](int n, number &, number &place) INLINED { place = held[n]; });
  __syncthreads();  // other threads write what this one has read
  each_number(move.to, [&](int n, number &, number &place) INLINED { held[n] = place; });
  each_number(move.to, [&](int n, number &to, number &) INLINED { to = held[n]; });
}

template <int SIDE>
void copy_tiles(const CopyJob *job) {
  using T = Tile<SIDE>;
  launch(tile_kernel<SIDE>, patch_count(job->box, SIDE, SIDE) * job->count, T::THREADS,
         sizeof(number) * T::NUMBERS, T::job_for(*job));
}

}  // namespace

void cuda_copy(const CopyJob *job) {
  switch (job->tile) {
    case 0:
      return walk<CopyJob, copy_site>(job);
    case 8:
      return copy_tiles<8>(job);
    case 16:
      return copy_tiles<16>(job);
    case 32:
      return copy_tiles<32>(job);
    default:
      fail(EXIT_BAD_INPUT, "the CUDA back end has no tile of %d", job->tile);
  }
}
