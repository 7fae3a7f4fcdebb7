// The kernels that visit points. Those of a time step have their own forms for structs and planar.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/segment.cuh"
#include "sp/cuda/storage.cuh"
#include "sp/kernels/point_kernels.h"

namespace {

// With the registers that this leaves a thread, it waits for its stencil only twice.
enum { RESIDENT_STENCIL_BLOCKS = 4 };

// A segment outside the box has no points, but its lanes must take part in the shuffles.
INLINE Segment segment_at(Site site, const Box &box) {
  const Site first = site_moved(site, X, -(int)(threadIdx.x % GPU_CACHE_LINE));
  Segment segment = Segment::starting_at(first, GPU_CACHE_LINE, box);
  if (site.at[Y] >= box.hi[Y]) segment.points = 0;
  return segment;
}

template <Storage STORAGE, typename Mover>
INLINE Flow store_right_side(const PointJob &job, const Mover &mover) {
  Flow here;
  const Five residual = stencil_residual(mover, job.constants, as_resident<STORAGE>(job.state),
                                         as_resident<STORAGE>(job.forcing), &here);
  mover.store(as_resident<STORAGE>(job.rhs),
              mover.scatter(solver_variables(residual, &here, job.constants.scale)));
  return here;
}

template <Storage STORAGE>
__global__ void LAUNCH_BOUNDS(POINT_BLOCK_THREADS, RESIDENT_STENCIL_BLOCKS)
    right_side_kernel(const __grid_constant__ PointJob job) {
  const Site site = walked_site(job.box);
  const bool is_inside = is_in_box(site, job.box);
  if (STORAGE != STRUCTS && !is_inside) return;
  Flow here;
  if constexpr (STORAGE == STRUCTS) {
    here = store_right_side<STORAGE>(job, segment_at(site, job.box));
  } else {
    here = store_right_side<STORAGE>(job, LonePoint{site});
  }
  if (is_inside) keep_coefficients(&job, site, &here);
}

__global__ void __launch_bounds__(POINT_BLOCK_THREADS)
    update_structs_kernel(const __grid_constant__ PointJob job) {
  const Segment segment = segment_at(walked_site(job.box), job.box);
  const Field state = as_resident<STRUCTS>(job.state);
  const Five u = segment.load(state), w = segment.load(as_resident<STRUCTS>(job.rhs));
  segment.store(state, segment.scatter(updated_state(segment.gather(u), segment.gather(w))));
}

}  // namespace

void cuda_each_point(PointKernel kernel, const PointJob *job) {
  const Storage storage = storage_of(&job->state, &job->rhs);
  if (kernel == UPDATE && storage == STRUCTS) return launch_over_box(update_structs_kernel, *job);
  if (kernel == RIGHT_SIDE && storage == storage_of(&job->state, &job->forcing)) {
    if (storage == STRUCTS) return launch_over_box(right_side_kernel<STRUCTS>, *job);
    if (storage == PLANAR) return launch_over_box(right_side_kernel<PLANAR>, *job);
  }
#define AS_ENTRY(name, function) walk<PointJob, function>,
  static void (*const walks[])(const PointJob *) = {POINT_KERNELS(AS_ENTRY)};
  walks[kernel](job);
}
