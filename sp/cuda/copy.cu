// Copies between any two layouts: one thread a point, or a block a tile.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/kernels/point_kernels.h"

namespace {

// A SIDE x SIDE square of one move's components, in shared memory.
template <int SIDE>
struct Tile {
  // An odd row spreads a column over the banks. 13 is the inverse of 5 modulo 16, so the numbers
  // of successive structs fall in different banks too.
  static constexpr int ROW = SIDE + 1, PLANE = SIDE * ROW + 13;
  static constexpr int THREADS = SIDE < 16 ? 64 : 256, RUNS_AT_ONCE = THREADS / SIDE;
  static constexpr int TURNS = SIDE / RUNS_AT_ONCE, ROUNDS = COMPONENTS * TURNS;

  // Calls visit(round, address, place in the tile) for this thread's share of the tile, such that
  // successive threads get successive addresses of `field`. A line of the tile is five runs of
  // SIDE numbers: one for each component, or else the fifths of SIDE structs.
  template <typename Visit>
  static __device__ __forceinline__ void in_memory_order(const Field &field, int components,
                                                         const Box &box, Site corner, Visit visit) {
    const Layout &layout = field.layout;
    const bool is_interleaved = layout_is_interleaved(&layout);
    const bool along_0 = layout.stride[0] < layout.stride[1];
    const int extent_0 = box.hi[0] - corner.at[0], extent_1 = box.hi[1] - corner.at[1];
    const int points = along_0 ? extent_0 : extent_1, lines = along_0 ? extent_1 : extent_0;
    const int point_pitch = along_0 ? 1 : ROW, line_pitch = along_0 ? ROW : 1;
    const ptrdiff_t line_stride = along_0 ? layout.stride[1] : layout.stride[0];
    const int lane = threadIdx.x % SIDE, line = threadIdx.x / SIDE;
    number *first = address(&field, corner, 0) + line * line_stride + lane;
    UNROLL
    for (int run = 0; run < COMPONENTS; run++) {
      if (run >= components) continue;  // with a break, clang does not unroll the loop
      int m = is_interleaved ? (run * SIDE + lane) % COMPONENTS : run;
      int point = is_interleaved ? (run * SIDE + lane) / COMPONENTS : lane;
      int end = point < points ? lines : 0;
      UNROLL
      for (int turn = 0; turn < TURNS; turn++) {
        int further = turn * RUNS_AT_ONCE;
        if (line + further >= end) continue;
        visit(run * TURNS + turn, first + further * line_stride,
              m * PLANE + point * point_pitch + (line + further) * line_pitch);
      }
      first += is_interleaved ? SIDE : layout.component;
    }
  }
};

template <int SIDE>
__global__ void __launch_bounds__(Tile<SIDE>::THREADS)
    tile_kernel(const __grid_constant__ CopyJob job) {
  using T = Tile<SIDE>;
  SHARED_NUMBERS(tile);
  const Move &move = job.moves[blockIdx.x % job.count];
  Site corner = patch_corner(job.box, SIDE, SIDE, blockIdx.x / job.count);
  number held[T::ROUNDS];  // so that all loads are in flight before the first is needed
  T::in_memory_order(move.from, move.components, job.box, corner,
                     [&](int round, const number *from, int) INLINED { held[round] = *from; });
  T::in_memory_order(move.from, move.components, job.box, corner,
                     [&](int round, const number *, int place)
                         INLINED { tile[place] = held[round]; });
  __syncthreads();  // other threads write what this one has read
  T::in_memory_order(move.to, move.components, job.box, corner,
                     [&](int, number *to, int place) INLINED { *to = tile[place]; });
}

template <int SIDE>
void copy_tiles(const CopyJob *job) {
  launch(tile_kernel<SIDE>, patch_count(job->box, SIDE, SIDE) * job->count, Tile<SIDE>::THREADS,
         sizeof(number) * COMPONENTS * Tile<SIDE>::PLANE, *job);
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
