// Copies between any two layouts: one thread a point, or a block a tile.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/kernels/point_kernels.h"

namespace {

// A SIDE x SIDE square of one move's components, in shared memory.
template <int SIDE>
struct Tile {
  // An odd row spreads a column over the banks. 13 is the inverse of 5 modulo 16, so the doubles
  // of successive structs fall in different banks too.
  static constexpr int ROW = SIDE + 1, PLANE = SIDE * ROW + 13;
  static constexpr int THREADS = SIDE < 16 ? 64 : 256, ROUNDS = COMPONENTS * SIDE * SIDE / THREADS;

  // Calls visit(round, address, place in the tile) for this thread's share of the tile, such that
  // successive threads get successive addresses of `field`.
  template <typename Visit>
  static __device__ __forceinline__ void in_memory_order(const Field &field, int components,
                                                         const Box &box, Site corner, Visit visit) {
    const Layout &layout = field.layout;
    bool is_interleaved = layout_is_interleaved(&layout), along_0 = layout.stride[0] < layout.stride[1];
    double *first = address(&field, corner, 0);
    UNROLL for (int round = 0; round < ROUNDS; round++) {
      unsigned element = round * THREADS + threadIdx.x;
      int m = is_interleaved ? element % COMPONENTS : element / (SIDE * SIDE);
      unsigned point = is_interleaved ? element / COMPONENTS : element % (SIDE * SIDE);
      int a = along_0 ? point % SIDE : point / SIDE, b = along_0 ? point / SIDE : point % SIDE;
      if (m < components && corner.at[0] + a < box.hi[0] && corner.at[1] + b < box.hi[1]) {
        visit(round, first + (m * layout.component + a * layout.stride[0] + b * layout.stride[1]),
              m * PLANE + b * ROW + a);
      }
    }
  }
};

template <int SIDE>
__global__ void __launch_bounds__(Tile<SIDE>::THREADS) tile_kernel(const __grid_constant__ CopyJob job) {
  using T = Tile<SIDE>;
  SHARED_DOUBLES(tile);
  const Move &move = job.moves[blockIdx.x % job.count];
  Site corner = patch_corner(job.box, SIDE, SIDE, blockIdx.x / job.count);
  double held[T::ROUNDS];  // so that all loads are in flight before the first is needed
  T::in_memory_order(move.from, move.components, job.box, corner,
                     [&](int round, const double *from, int) { held[round] = *from; });
  T::in_memory_order(move.from, move.components, job.box, corner,
                     [&](int round, const double *, int place) { tile[place] = held[round]; });
  __syncthreads();  // other threads write what this one has read
  T::in_memory_order(move.to, move.components, job.box, corner,
                     [&](int, double *to, int place) { *to = tile[place]; });
}

template <int SIDE>
void copy_tiles(const CopyJob *job) {
  launch(tile_kernel<SIDE>, patch_count(job->box, SIDE, SIDE) * job->count, Tile<SIDE>::THREADS,
         sizeof(double) * COMPONENTS * Tile<SIDE>::PLANE, *job);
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
