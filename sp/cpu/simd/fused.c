// The fused strategy on bundles, [k][j][i / LANES][m][i % LANES].
//
// In the first pass a thread takes a slab of z planes. It forms the right-hand side and solves
// along x a ribbon at a time, and then solves the slab along y. The second pass is the line
// solver's: it solves along z and updates the state.
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/ribbon.h"

// The planes of a slab are worked on together, so that their stencils find each other's reads in
// the cache. A thread's part of the right-hand side is written with non-temporal stores if it is
// larger than CACHED_BYTES, since it would not stay in the caches anyway.
enum { SLAB_PLANES = 16, CACHED_BYTES = 2 << 20 };

static Ribbon ribbon_at(const Box *box, int j, int k) {
  return (Ribbon){j, k, min_int(LANES, box->hi[Y] - j)};
}

// Returns the first of a ribbon's lines of the state that no stencil has read yet. Within the slab
// of planes, the stencils of the neighbouring ribbons have already read its first two lines.
static const Five *new_state(const PointJob *job, Box slab, int j, int k) {
  return bundles_of(&job->state, j + (k >= slab.lo[Z] && k < slab.hi[Z] ? HALO : 0), k);
}

static Upcoming upcoming_after(const PointJob *job, Ribbon ribbon, Box slab) {
  const int left = slab.hi[Z] - ribbon.k, next_j = ribbon.j + LANES;
  const int j = left > 1 ? ribbon.j : next_j, k = left > 1 ? ribbon.k + 1 : slab.lo[Z];
  return (Upcoming){
      bundles_of(&job->forcing, j, k), new_state(job, slab, j, k + HALO),
      left <= 2 * HALO ? new_state(job, slab, next_j, slab.lo[Z] + HALO - left) : NULL};
}

static void right_side_and_x(const ThreadScratch *scratch, Box slab) {
  const size_t bytes = box_points(scratch->job->box) * sizeof(number[COMPONENTS]);
  const bool streams = bytes / (size_t)omp_get_num_threads() > CACHED_BYTES;
  for (int j = slab.lo[Y]; j < slab.hi[Y]; j += LANES) {
    IN_ISA(start_ribbons)(scratch, ribbon_at(&slab, j, slab.lo[Z]));
    for (int k = slab.lo[Z]; k < slab.hi[Z]; k++) {
      Ribbon ribbon = ribbon_at(&slab, j, k);
      const Upcoming upcoming = upcoming_after(scratch->job, ribbon, slab);
      IN_ISA(stage_ribbon)(scratch, ribbon, upcoming);
      IN_ISA(solve_ribbon)(scratch, ribbon, upcoming, streams);
    }
  }
  finish_streams();
}

static Box planes_of(Box box, Share planes) {
  return box_with(box, Z, box.lo[Z] + (int)planes.first, box.lo[Z] + (int)planes.end);
}

// Returns the box of a range of ribbons, which must all lie in one plane.
static Box part_of_plane(Box box, Share ribbons) {
  const int in_plane = divide_up(box_extent(&box, Y), LANES);
  const long plane = ribbons.first / in_plane;
  const int j = box.lo[Y] + (int)(ribbons.first % in_plane) * LANES;
  return box_with(planes_of(box, (Share){plane, plane + 1}), Y, j,
                  min_int(j + (int)(ribbons.end - ribbons.first) * LANES, box.hi[Y]));
}

static void solve_y(const FusedJob *job, const ThreadScratch *scratch, Share vectors) {
  if (job->last_axis != Y || is_empty(vectors)) return;
  LineJob lines = fused_line_job(job);
  IN_ISA(solve_share)(&lines, vectors, scratch->rows);
}

static void first_pass(const FusedJob *job) {
  const Box box = job->points.box;
  const int threads = omp_get_max_threads();
  WorkQueue queues[threads];
  for (int n = 0; n < threads; n++) {
    queues[n].left = first_pass_share(&box, LANES, threads, n).planes;
  }
#pragma omp parallel
  {
    const ThreadScratch scratch =
        thread_scratch_in(own_scratch(job->scratch, job->scratch_size), &job->points);
#pragma omp for schedule(static)
    for (int n = 0; n < threads; n++) {
      const FirstPassShare share = first_pass_share(&box, LANES, threads, n);
      for (int end = 0; end < 2; end++) {
        if (!is_empty(share.ribbons[end])) {
          right_side_and_x(&scratch, part_of_plane(box, share.ribbons[end]));
        }
      }
      while (true) {
        const Share planes = take(queues_of(queues, threads, n), SLAB_PLANES);
        if (is_empty(planes)) break;
        right_side_and_x(&scratch, planes_of(box, planes));
        if (share.all_are_late) continue;
        solve_y(job, &scratch,
                (Share){planes.first * scratch.vectors, planes.end * scratch.vectors});
      }
    }
    // The loop above ended with a barrier, so the planes that threads share are now complete.
#pragma omp for schedule(static) nowait
    for (int n = 0; n < threads; n++) {
      const FirstPassShare share = first_pass_share(&box, LANES, threads, n);
      for (int end = 0; end < 2; end++) solve_y(job, &scratch, share.late_vectors[end]);
    }
  }
}

void IN_ISA(fused)(const FusedJob *job) {
  if (job->first_axis != X) {
    LineJob lines = fused_line_job(job);
    IN_ISA(solve_lines)(&lines);
  } else if (box_points(job->points.box)) {
    first_pass(job);
  }
}
