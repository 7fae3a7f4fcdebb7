// The CPU back end: its memory, its clock and the choice of instruction set.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "common/fail.h"
#include "sp/cpu/isa.h"
#include "sp/cpu/scratch.h"
#include "sp/cpu/shares.h"
#include "sp/formulas/flops.h"

#define DECLARE(isa) extern const InstructionSet instruction_set_##isa;
#define AS_ROW(isa) {#isa, &instruction_set_##isa},

EACH_ISA(DECLARE)
static const struct {
  const char *name;
  const InstructionSet *set;
} instruction_sets[] = {EACH_ISA(AS_ROW)};

static int chosen_isa;

const InstructionSet *cpu_chosen_set(void) { return instruction_sets[chosen_isa].set; }

static bool processor_has(Extension needs) {
#ifdef __x86_64__
  if (needs == NEEDS_AVX512) return __builtin_cpu_supports("avx512f");
  if (needs == NEEDS_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
  return needs == NEEDS_NOTHING;
}

enum { HUGE_PAGE = 2 << 20 };

static number *allocate(size_t numbers, size_t part) {
  size_t bytes = numbers * sizeof(number);
  void *memory = NULL;
  if (posix_memalign(&memory, bytes < HUGE_PAGE ? sizeof(number[CPU_CACHE_LINE]) : HUGE_PAGE,
                     bytes)) {
    fail(EXIT_MACHINE, "cannot allocate %zu bytes of memory", bytes);
  }
#ifdef MADV_HUGEPAGE
  if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);  // a hint: it may be refused
#endif
  // Linux places a page near the thread that first touches it.
  const long parts = (long)(numbers / part);
#pragma omp parallel
  for (long n = 0; n < parts; n++) {
    const Share own = own_share((long)(n + 1 < parts ? part : numbers - (size_t)n * part));
    memset((number *)memory + (size_t)n * part + own.first, 0,
           (size_t)(own.end - own.first) * sizeof(number));
  }
  return memory;
}

static void release(number *memory) { free(memory); }

static void copy(number *to, const number *from, size_t numbers) {
#pragma omp parallel
  {
    Share own = own_share((long)numbers);
    memcpy(to + own.first, from + own.first, (size_t)(own.end - own.first) * sizeof(number));
  }
}

static void finish(void) {}  // kernels have finished when they return

// A thread that works on blocks of its own times them itself.
static _Thread_local double marks[MARK_SLOTS];

static double mark(int slot, const char *phase) {
  (void)phase;
  if (slot < 0) return 0;
  marks[slot] = clock_seconds();
  return marks[slot];
}

static double seconds_between(int earlier, int later) { return marks[later] - marks[earlier]; }

static const Runtime runtime = {.allocate = allocate,
                                .release = release,
                                .copy = copy,
                                .finish = finish,
                                .mark = mark,
                                .seconds_between = seconds_between};

static size_t line_scratch(const LineJob *job) {
  return for_all_threads(rows_scratch(box_extent(&job->box, 2)));
}

// Each line keeps its eliminated rows, and the two before them.
static size_t pipeline_scratch(const Box *box) {
  return (size_t)vectors_of_lines(box, WIDEST_VECTOR) * WIDEST_VECTOR *
         (size_t)(box_extent(box, 2) + 2) * LINE_ROW_NUMBERS;
}

const Backend cpu_backend = {
    .name = "cpu",
    .uses_host_memory = true,
    .largest_tile = LARGEST_TILE,
    .cache_line = CPU_CACHE_LINE,
    // The threads share out the planes of lines, and so each has its own pages.
    .solver_major = layout_solver_planes,
    .blas = &cpu_library,
    .needs_wide_boxes = true,
    .caches_batches = true,
    .update_flops = UPDATE_KEPT_FLOPS,
    .block_cache = 1 << 20,
    // Only the neighbours along z are derived anew.
    .right_side_flops = RIGHT_SIDE_KEPT_FLOPS + 2 * DERIVED_FLOPS,
    .line_scratch = line_scratch,
    .fused_scratch = cpu_fused_scratch,
    .pipeline_scratch = pipeline_scratch,
    .fused_path = cpu_fused_path,
    .variants = cpu_variants};

const char *cpu_isa_name(int index) {
  return index < COUNT_OF(instruction_sets) ? instruction_sets[index].name : NULL;
}

Backend cpu_open(const char *isa, Device *device) {
  for (int n = 0; n < COUNT_OF(instruction_sets); n++) {
    if (isa && strcmp(isa, instruction_sets[n].name) != 0) continue;
    if (!processor_has(instruction_sets[n].set->needs)) continue;
    snprintf(device->isa, sizeof device->isa, "%s", instruction_sets[n].name);
    chosen_isa = n;
    Backend backend = cpu_backend;
    backend.kernels = &instruction_sets[n].set->kernels;
    backend.runtime = &runtime;
    backend.own_layout = cpu_chosen_set()->bundle ? "bundles" : NULL;
    return backend;
  }
  fail(EXIT_MACHINE, "this processor cannot run the %s kernels", isa ? isa : "baseline");
}
