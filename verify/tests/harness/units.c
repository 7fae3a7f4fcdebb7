// Tests from inside the program: `sp.S.x unit NAME [cuda | instruction set]`.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "sp/cpu/shares.h"
#include "sp/kernels/backend.h"
#include "verify/verifier.h"

#define EXPECT(claim) \
  if (!(claim)) fail(EXIT_FAILURE, "%s:%d: untrue: %s", __FILE__, __LINE__, #claim)

static ptrdiff_t offset(Layout layout, int m, int i, int j, int k) {
  return layout_offset(&layout, m, (int[]){i, j, k});
}

// The expected numbers are worked out from the layouts' definitions, in 64 bits.
static void test_class_f_offsets(void) {
  const long n = 2558, wide = n + 4, bricks = wide / 2;
  Box interior = problem_interior(&class_named("F")->problem), box = box_grown(interior, HALO);
  EXPECT(box_points(interior) == 16737925112UL);
  Layout structs = layout_structs(box);
  EXPECT(structs.size == (size_t)(wide * wide * wide * 5));
  EXPECT(offset(structs, 0, -2, -2, -2) == 0);
  EXPECT(offset(structs, 3, 7, 2000, 2557) == ((2559 * wide + 2002) * wide + 9) * 5 + 3);
  Layout bricked = layout_bricks(box);
  EXPECT(bricked.size == structs.size);
  EXPECT(offset(bricked, 3, 7, 2000, 2557) == ((1279 * bricks + 1001) * bricks + 4) * 40 + 24 + 5);
  for (int axis = X; axis <= Z; axis++) {
    Layout major = layout_solver_major(interior, 8, axis, GPU_CACHE_LINE);
    EXPECT(offset(major, 7, 2557, 2557, 2557) >= 8 * n * n * n - 1);
    EXPECT(offset(major, 7, 2557, 2557, 2557) < (ptrdiff_t)major.size);
  }
}

static void test_solver_major_order(void) {
  static const int slowest_first[AXES][AXES] = {{X, Z, Y}, {Y, Z, X}, {Z, Y, X}};
  for (int axis = X; axis <= Z; axis++) {
    Layout layout = layout_solver_major((Box){.hi = {7, 9, 11}}, 8, axis, GPU_CACHE_LINE);
    const int *order = slowest_first[axis];
    EXPECT(layout.component > layout.stride[order[0]]);
    EXPECT(layout.stride[order[0]] > layout.stride[order[1]]);
    EXPECT(layout.stride[order[1]] > 1 && layout.stride[order[2]] == 1);
  }
}

static void test_each_norm_decides(void) {
  for (const char *name = "SWABCDEF"; *name; name++) {
    const Class *class = class_named((char[]){*name, '\0'});
    for (int n = 0; n < NORM_KINDS * COMPONENTS; n++) {
      static const double factors[] = {1 + 0.9e-8, 1 - 0.9e-8, 1 + 1.1e-8,
                                       1 - 1.1e-8, NAN,        INFINITY};
      for (int f = 0; f < COUNT_OF(factors); f++) {
        Norms norms = class->norms;
        norms.of[n / COMPONENTS][n % COMPONENTS] *= factors[f];
        EXPECT(verify(&class->problem, &norms) == (f < 2 ? SUCCESSFUL : UNSUCCESSFUL));
        Problem other = class->problem;
        other.steps++;
        EXPECT(verify(&other, &norms) == (f < 4 ? NOT_PERFORMED : UNSUCCESSFUL));
      }
    }
  }
}

// Each point of the box gets a number of its own, and every other double is `background`.
static number *labelled(Layout layout, Box box, double background) {
  number *values = allocate_or_fail(layout.size, sizeof *values);
  for (size_t n = 0; n < layout.size; n++) values[n] = background;
  for (int k = box.lo[Z]; k < box.hi[Z]; k++) {
    for (int j = box.lo[Y]; j < box.hi[Y]; j++) {
      for (int i = box.lo[X]; i < box.hi[X]; i++) {
        for (int m = 0; m < COMPONENTS; m++) {
          values[offset(layout, m, i, j, k)] = (((k * 100 + j) * 100 + i) * 10 + m + 1) / 7.;
        }
      }
    }
  }
  return values;
}

static Field uploaded(const Backend *backend, Layout layout, Box box, double background) {
  Field field = {backend->runtime->allocate(layout.size + READ_AHEAD, layout.size), layout};
  number *values = labelled(layout, box, background);
  backend->runtime->copy(field.data, values, layout.size);
  backend->runtime->finish();
  free(values);
  return field;
}

static void expect_copy(const Backend *backend, Layout from, Layout to, Box box, int tile) {
  Move move = {uploaded(backend, from, box, -1), uploaded(backend, to, (Box){.hi = {0}}, -2),
               COMPONENTS};
  CopyJob job = copy_job(box, &move, 1, tile);
  backend->kernels->copy(&job);
  number *expected = labelled(to, box, -2), *found = allocate_or_fail(to.size, sizeof *found);
  backend->runtime->copy(found, move.to.data, to.size);
  backend->runtime->finish();
  for (size_t n = 0; n < to.size; n++) EXPECT(found[n] == expected[n]);
  free(expected);
  free(found);
  backend->runtime->release(move.from.data);
  backend->runtime->release(move.to.data);
}

// Every ordered pair of layouts, so each copy is tested there and back.
static void test_transposes(const Backend *backend) {
  static const Box boxes[] = {{{0, 3, 5}, {37, 38, 8}}, {{0, 1, 2}, {5, 3, 37}}};
  for (const Box *box = boxes; box < boxes + COUNT_OF(boxes); box++) {
    Layout layouts[] = {layout_structs(box_grown(*box, HALO)),
                        layout_solver_major(*box, 8, X, GPU_CACHE_LINE),
                        layout_solver_major(*box, 8, Y, GPU_CACHE_LINE),
                        layout_solver_major(*box, 8, Z, GPU_CACHE_LINE)};
    for (int from = 0; from < COUNT_OF(layouts); from++) {
      for (int to = 0; to < COUNT_OF(layouts); to++) {
        for (int tile = 0; from != to && tile <= backend->largest_tile;
             tile = tile ? 2 * tile : SMALLEST_TILE) {
          expect_copy(backend, layouts[from], layouts[to], *box, tile);
        }
      }
    }
  }
}

static long size_of(Share share) { return is_empty(share) ? 0 : share.end - share.first; }

static void continue_with(long *next, Share share) {
  EXPECT(is_empty(share) || share.first == *next);
  *next += size_of(share);
}

// For class C in vectors of eight, prints the mean thread's work over the busiest's: in the
// right-hand side with x, in y on both sides of its barrier, and in z.
static void test_shares(void) {
  enum { RIBBONS, EARLY_Y, LATE_Y, ALONG_Z, KINDS };
  static const int counts[] = {1, 7, 16, 64, 128, 192, 5000};
  const Box box = problem_interior(&class_named("C")->problem);
  const long vectors = vectors_of_lines(&box, 8), in_plane = vectors / box.hi[Z];
  for (const int *threads = counts; threads < counts + COUNT_OF(counts); threads++) {
    long next_ribbon = 0, next_vector = 0;
    double most[KINDS] = {0}, mean = (double)vectors / *threads;
    for (int n = 0; n < *threads; n++) {
      const FirstPassShare share = first_pass_share(&box, 8, 8, *threads, n);
      const Share whole = {share.planes.first * in_plane, share.planes.end * in_plane};
      const Share early = share.all_are_late ? (Share){0, 0} : whole, *late = share.late_vectors;
      const Share ribbons[] = {share.ribbons[0], whole, share.ribbons[1]},
                  lines[] = {late[0], early, late[1]};
      const long start = next_ribbon;
      for (int part = 0; part < 3; part++) {
        continue_with(&next_ribbon, ribbons[part]);
        continue_with(&next_vector, lines[part]);
      }
      const long work[KINDS] = {next_ribbon - start, size_of(early),
                                size_of(late[0]) + size_of(late[1]),
                                size_of(share_of(vectors, *threads, n))};
      for (int kind = 0; kind < KINDS; kind++) most[kind] = fmax(most[kind], (double)work[kind]);
    }
    EXPECT(next_ribbon == vectors && next_vector == vectors);
    printf("%d %.3f %.3f %.3f\n", *threads, mean / most[RIBBONS],
           mean / (most[EARLY_Y] + most[LATE_Y]), mean / most[ALONG_Z]);
  }
}

int __real_main(int argc, char **argv);

int __wrap_main(int argc, char **argv) {
  if (argc < 3 || strcmp(argv[1], "unit") != 0) return __real_main(argc, argv);
  if (strcmp(argv[2], "layouts") == 0) {
    test_class_f_offsets();
    test_solver_major_order();
  } else if (strcmp(argv[2], "shares") == 0) {
    test_shares();
  } else if (strcmp(argv[2], "verifier") == 0) {
    test_each_norm_decides();
  } else {
    EXPECT(argc == 4 && strcmp(argv[2], "transposes") == 0);
    Device device = {0};
    Backend backend =
        strcmp(argv[3], "cuda") == 0 ? cuda_open(0, &device) : cpu_open(argv[3], &device);
    test_transposes(&backend);
  }
  puts("unit test passed");
  return 0;
}
