// The passes that start with the right-hand side, and how the threads share them.
//
// Where the cache has room, the first pass of `fused` takes a plane at a time, and writes its
// result once. Otherwise it takes a slab of planes: their ribbons are formed, solved along x and
// stored, and then the line solver solves the slab along y. The right-hand side of the other
// strategies goes through the same slabs, and is stored unsolved. The second pass of `fused` is the
// line solver's: it solves along z and updates the state.
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/ribbon.h"

// The planes of a slab are worked on together, so that their stencils find each other's reads in
// the cache. A thread's part of the right-hand side is written with non-temporal stores if it is
// larger than CACHED_BYTES, since it would not stay in the caches anyway.
enum { SLAB_PLANES = 16, CACHED_BYTES = 2 << 20 };

// Only a job that solves has scratch.
static bool solves_x(const FusedJob *job) { return job->scratch != NULL; }

static bool goes_by_planes(const FusedJob *job) { return job->paths[Y].kind == PLANE_PATH; }

// It has no lines if it lies past the box.
static Ribbon ribbon_at(const Box *box, int j, int k) {
  const bool exists = j < box->hi[Y] && k < box->hi[Z];
  return (Ribbon){j, k, exists ? min_int(RIBBON_LINES, box->hi[Y] - j) : 0};
}

static void sweep_slab(const FusedJob *job, Workspace *work, Box slab) {
  for (int j = slab.lo[Y]; j < slab.hi[Y]; j += RIBBON_LINES) {
    for (int k = slab.lo[Z]; k < slab.hi[Z]; k++) {
      const Ribbon ribbon = ribbon_at(&slab, j, k), above = ribbon_at(&slab, j, k + 1);
      const Ribbon next = above.lines ? above : ribbon_at(&slab, j + RIBBON_LINES, slab.lo[Z]);
      if (solves_x(job)) {
        IN_ISA(eliminate_ribbon)(work, ribbon, next);
        IN_ISA(finish_ribbon)(work, ribbon);
      } else {
        IN_ISA(store_ribbon)(work, ribbon, next);
      }
    }
  }
  finish_streams();
}

// Takes plane k as far as the elimination along y, and meanwhile substitutes in plane `below`, from
// its other end. To leave either out, give the plane past the box. The box must hold whole y lines.
static void sweep_plane(Workspace *work, int k, int below) {
  const Box *box = &work->job->box;
  for (int j = 0; j < box->hi[Y]; j += RIBBON_LINES) {
    const Ribbon ribbon = ribbon_at(box, j, k), beside = ribbon_at(box, j + RIBBON_LINES, k);
    if (ribbon.lines) {
      IN_ISA(eliminate_ribbon)(work, ribbon, beside.lines ? beside : ribbon_at(box, 0, k + 1));
    }
    Ribbon mirrored = ribbon_at(box, j, below);
    mirrored.j = box->hi[Y] - j - mirrored.lines;
    IN_ISA(pass_ribbon_to_y)(work, ribbon, mirrored);
  }
}

static Box planes_of(Box box, Share planes) {
  return box_with(box, Z, box.lo[Z] + (int)planes.first, box.lo[Z] + (int)planes.end);
}

// Returns the box of a range of ribbons, which must all lie in one plane.
static Box part_of_plane(Box box, Share ribbons) {
  const int in_plane = divide_up(box_extent(&box, Y), RIBBON_LINES);
  const long plane = ribbons.first / in_plane;
  const int j = box.lo[Y] + (int)(ribbons.first % in_plane) * RIBBON_LINES;
  return box_with(planes_of(box, (Share){plane, plane + 1}), Y, j,
                  min_int(j + (int)(ribbons.end - ribbons.first) * RIBBON_LINES, box.hi[Y]));
}

static void solve_y(const FusedJob *job, Share vectors) {
  if (job->last_axis != Y || is_empty(vectors)) return;
  LineJob lines = fused_line_job(job);
  IN_ISA(solve_share)(&lines, vectors, own_scratch(job->scratch, job->scratch_size));
}

static void sweep_slabs(const FusedJob *job, Workspace *work, WorkQueues queues, bool y_is_late) {
  while (true) {
    const Share planes = take(queues, SLAB_PLANES);
    if (is_empty(planes)) return;
    sweep_slab(job, work, planes_of(job->points.box, planes));
    if (!y_is_late) solve_y(job, (Share){planes.first * work->vectors, planes.end * work->vectors});
  }
}

static void sweep_planes(Workspace *work, WorkQueues queues) {
  const int no_plane = work->job->box.hi[Z];
  int below = no_plane;
  while (true) {
    const Box taken = planes_of(work->job->box, take(queues, SLAB_PLANES));
    if (!box_points(taken)) break;
    // Planes an even distance apart keep their rows in the same order, and cannot go by together.
    if (below != no_plane && (taken.lo[Z] - below) % 2 == 0) {
      sweep_plane(work, no_plane, below);
      below = no_plane;
    }
    for (int k = taken.lo[Z]; k < taken.hi[Z]; k++) {
      sweep_plane(work, k, below);
      below = k;
    }
  }
  if (below != no_plane) sweep_plane(work, no_plane, below);
  finish_streams();
}

static FirstPassShare share_in(const Box *box, int threads, int thread) {
  return first_pass_share(box, RIBBON_LINES, LANES, threads, thread);
}

static void sweep_share(const FusedJob *job, FirstPassShare share, WorkQueues queues) {
  const Box box = job->points.box;
  const size_t bytes = box_points(box) * sizeof(number[COMPONENTS]);
  Workspace work = {.job = &job->points,
                    .packing = packing_of(&job->points.state.layout),
                    .vectors = divide_up(box.hi[X], LANES),
                    .streams = bytes / (size_t)omp_get_num_threads() > CACHED_BYTES};
  if (solves_x(job)) {
    number *scratch = own_scratch(job->scratch, job->scratch_size);
    IN_ISA(lay_out_ribbon_scratch)
    (&work, scratch + rows_scratch(box_extent(&box, Y)), goes_by_planes(job));
  }
  for (int end = 0; end < 2; end++) {
    const Share ribbons = share.ribbons[end];
    if (!is_empty(ribbons)) sweep_slab(job, &work, part_of_plane(box, ribbons));
  }
  if (goes_by_planes(job)) {
    sweep_planes(&work, queues);
  } else {
    sweep_slabs(job, &work, queues, share.all_are_late);
  }
}

static void first_pass(const FusedJob *job) {
  const Box *box = &job->points.box;
  if (!box_points(*box)) return;
  const int threads = omp_get_max_threads();
  WorkQueue queues[threads];
  for (int n = 0; n < threads; n++) queues[n].left = share_in(box, threads, n).planes;
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int n = 0; n < threads; n++) {
      sweep_share(job, share_in(box, threads, n), queues_of(queues, threads, n));
    }
    // The loop above ended with a barrier, so the planes that threads share are now complete.
#pragma omp for schedule(static) nowait
    for (int n = 0; n < threads; n++) {
      const FirstPassShare share = share_in(box, threads, n);
      for (int end = 0; end < 2; end++) solve_y(job, share.late_vectors[end]);
    }
  }
}

void IN_ISA(right_side_in_ribbons)(const PointJob *job) { first_pass(&(FusedJob){.points = *job}); }

// A thread's scratch has the line solver's rows first, and then those of its ribbons.
size_t IN_ISA(fused_scratch)(const FusedJob *job) {
  const Box *box = &job->points.box;
  if (job->first_axis != X) return for_all_threads(rows_scratch(box_extent(box, job->last_axis)));
  return for_all_threads(rows_scratch(box_extent(box, Y)) +
                         round_up(IN_ISA(ribbon_scratch)(box, goes_by_planes(job)), WIDEST_VECTOR));
}

void IN_ISA(fused)(const FusedJob *job) {
  if (job->first_axis == X) {
    first_pass(job);
  } else {
    LineJob lines = fused_line_job(job);
    IN_ISA(solve_lines)(&lines);
  }
}
