// The variant `prefetching`: `paired` with persistent blocks, each of which takes one line group
// after another. While a block solves one group, asynchronous copies bring two fields of the next
// to shared memory. Each thread fetches what it will use, so no barrier is added.
#include <algorithm>

#include "sp/cuda/march.cuh"

namespace {

// Where the copies arrive. A slot holds one point for each thread, as two pairs and a last number.
struct Inbox {
  static constexpr int THREADS = ClassShape::THREADS;
  number *slots;

  __device__ __forceinline__ number *pair(int slot, int n) const {
    return slots + (slot * COMPONENTS + 2 * n) * THREADS + 2 * threadIdx.x;
  }

  __device__ __forceinline__ number *last(int slot) const {
    return slots + (slot * COMPONENTS + PAIRED_COMPONENTS) * THREADS + threadIdx.x;
  }

  __device__ __forceinline__ void fetch(int slot, const Field &field, Site site) const {
    const PairedOffsets offsets = paired_offsets(&field.layout, site.at);
    start_copy(pair(slot, 0), field.data + offsets.pairs, 2);
    start_copy(pair(slot, 1), field.data + offsets.pairs + PAIR_PITCH, 2);
    start_copy(last(slot), field.data + offsets.last, 1);
  }

  __device__ __forceinline__ Five take(int slot) const {
    return load_paired(pair(slot, 0), pair(slot, 1), last(slot));
  }
};

// The x pass fetches what load_uncached() would load.
INLINE void fetch_group(const LineGroup<X, ClassShape> &group, const Pass &pass, Inbox inbox) {
  if (March::is_warp_idle()) return;
  const March march(group);
  UNROLL
  for (int brick = 0; brick < PREFETCHED_ROUNDS; brick++) {
    inbox.fetch(2 * brick, pass.forcing, march.site(brick));
    inbox.fetch(2 * brick + 1, pass.state, site_moved(march.site(brick), Z, -2));
  }
}

INLINE void stage_group(const LineGroup<X, ClassShape> &group, const Pass &pass,
                        const PointJob &job, Inbox inbox, number *shared) {
  static_assert(MARCH_BRICKS == ClassShape::ROUNDS);
  await_copies();
  stage_by_marching(group, pass, job.constants, shared,
                    [&](Surroundings &around, int brick, Site site) INLINED {
                      if (brick >= PREFETCHED_ROUNDS) return load_uncached(around, pass, site);
                      around.forcing = inbox.take(2 * brick);
                      around.before[Z] = inbox.take(2 * brick + 1);
                    });
}

template <int AXIS>
INLINE void fetch_group(const LineGroup<AXIS, ClassShape> &group, const Pass &pass, Inbox inbox) {
  group.each_point(0, [&](int n, auto p) INLINED {
    if (n >= PREFETCHED_ROUNDS) return;
    inbox.fetch(2 * n, pass.state, p.site);
    inbox.fetch(2 * n + 1, pass.rhs, p.site);
  });
}

// The rounds that did not fit the inbox are loaded first and staged last.
template <int AXIS>
INLINE void stage_group(const LineGroup<AXIS, ClassShape> &group, const Pass &pass,
                        const PointJob &, Inbox inbox, number *shared) {
  Five u[ClassShape::ROUNDS] = {}, w[ClassShape::ROUNDS] = {};
  group.each_point(0, [&](int n, auto p) INLINED {
    if (n < PREFETCHED_ROUNDS) return;
    u[n] = load_five(&pass.state, p.site);
    w[n] = load_five(&pass.rhs, p.site);
  });
  await_copies();
  group.each_point(0, [&](int n, auto p) INLINED {
    if (n >= PREFETCHED_ROUNDS) return;
    stage_point<ClassShape>(shared + p.place, pass, inbox.take(2 * n), inbox.take(2 * n + 1));
  });
  group.each_point(0, [&](int n, auto p) INLINED {
    if (n >= PREFETCHED_ROUNDS) stage_point<ClassShape>(shared + p.place, pass, u[n], w[n]);
  });
}

struct SizedJob {
  PointJob job;
  unsigned groups;  // as an argument, their number takes no register
};

template <int AXIS>
__global__ void LAUNCH_BOUNDS(ClassShape::THREADS, ClassShape::BLOCKS)
    fused_prefetching_kernel(const __grid_constant__ SizedJob sized_job) {
  const PointJob &job = sized_job.job;
  using Group = LineGroup<AXIS, ClassShape>;
  SHARED_NUMBERS(shared);
  const ClassShape shape;
  const Inbox inbox = {shared + ClassShape::BYTES / sizeof(number)};
  const Pass pass = pass_along<PAIRED_BRICKS>(job, AXIS);
  const unsigned groups = sized_job.groups;
  auto group_at = [&](unsigned nth) INLINED {
    return Group{shape, job.box, group_serial(AXIS, nth, groups), opaque(threadIdx.x)};
  };
  fetch_group(group_at(blockIdx.x), pass, inbox);
  _Pragma("unroll 1") for (unsigned nth = blockIdx.x; nth < groups; nth += gridDim.x) {
    stage_group(group_at(nth), pass, job, inbox, shared);
    await_staging();
    if (nth + gridDim.x < groups) fetch_group(group_at(nth + gridDim.x), pass, inbox);
    solve_and_store(group_at(nth), pass, shared);
    // The next staging overwrites the line group in shared memory. Along y and z, each thread
    // overwrites only its own points.
    if (AXIS == X) {
      __syncthreads();
    }
  }
}

// Launches as many blocks as the GPU holds at once.
template <int AXIS>
void run_pass(const FusedJob *job) {
  constexpr auto KERNEL = fused_prefetching_kernel<AXIS>;
  static int resident_blocks;
  if (!resident_blocks) {
    allow_shared_bytes<KERNEL>(PREFETCHING_BYTES);
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks, KERNEL,
                                                        ClassShape::THREADS, PREFETCHING_BYTES));
    resident_blocks = max_int(resident_blocks, 1) * cuda_limits().multiprocessors;
  }
  const size_t groups = LineGroup<AXIS, ClassShape>{ClassShape(), job->points.box, 0, 0}.count();
  launch(KERNEL, std::min(groups, (size_t)resident_blocks), ClassShape::THREADS, PREFETCHING_BYTES,
         SizedJob{job->points, (unsigned)groups});
}

}  // namespace

C_LINKAGE void cuda_run_prefetching(const FusedJob *job) {
  static FusedPass *const passes[AXES] = {run_pass<X>, run_pass<Y>, run_pass<Z>};
  passes[job->first_axis](job);
}
