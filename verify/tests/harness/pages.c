// Counts, for each phase, the accesses to the solver's arrays that a NUMA machine would serve
// locally. It stands in for ThreadSanitizer's library, which the compiler calls at every access.
//
//   THREADS_IN_DOMAIN=n   so many neighbouring threads make up a domain
//   PAGE_BYTES=n          a page belongs to the domain of the thread that first touches it
#include <omp.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sp/solver/solver.h"

#define UNSEEN __attribute__((disable_sanitizer_instrumentation))

enum { MOST_REGIONS = 64, MOST_THREADS = 256 };

typedef struct {
  uintptr_t start, end;
  int *owners;  // 1 + the domain, or 0 for a page that nobody has touched
} Region;

static Region regions[MOST_REGIONS];
static int region_count, threads_in_domain, phase_count;
static size_t page_bytes;
static char names[MOST_PHASES][PHASE_NAME_SIZE];
static long counts[MOST_THREADS][MOST_PHASES][2];  // remote, local
static bool is_counting;
static int team_phase;
static _Thread_local int thread = -1, own_phase = -1;  // a worker goes through phases by itself

int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void *__real_memset(void *memory, int value, size_t bytes);
void __real_solver_set_up(Solver *solver);
void __real_ledger_enter(Ledger *ledger, const char *name, PhaseKind kind, double bytes);
Norms __real_solver_norms(Solver *solver);

UNSEEN static void touch(const void *place) {
  const uintptr_t address = (uintptr_t)place;
  for (Region *region = regions; region < regions + region_count; region++) {
    if (address < region->start || address >= region->end) continue;
    if (thread < 0) thread = omp_get_level() ? omp_get_ancestor_thread_num(1) : 0;
    int *owner = &region->owners[(address - region->start) / page_bytes];
    const int domain = 1 + thread / threads_in_domain;
    if (!*owner) *owner = domain;
    if (is_counting) counts[thread][own_phase < 0 ? team_phase : own_phase][*owner == domain]++;
  }
}

UNSEEN int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  const int status = __real_posix_memalign(memory, alignment, bytes);
  const uintptr_t start = (uintptr_t)*memory;
  regions[region_count++] = (Region){start, start + bytes, calloc(bytes / page_bytes + 1, 4)};
  return status;
}

// Where threads would race for a page, it goes to the one that clears its middle.
UNSEEN void *__wrap_memset(void *memory, int value, size_t bytes) {
  const uintptr_t first = (uintptr_t)memory;
  for (Region *region = regions; region < regions + region_count; region++) {
    if (first < region->start || first >= region->end) continue;
    for (uintptr_t middle = region->start + page_bytes / 2; middle < region->end;
         middle += page_bytes) {
      if (middle >= first && middle < first + bytes) touch((char *)memory + (middle - first));
    }
  }
  return __real_memset(memory, value, bytes);
}

// Each thread's scratch stays in its cache, and would flatter the shares.
UNSEEN void __wrap_solver_set_up(Solver *solver) {
  region_count = 0;
  __real_solver_set_up(solver);
  for (Region *region = regions; region < regions + region_count; region++) {
    if (region->start == (uintptr_t)solver->arrays[SCRATCH_ARRAY].memory) region->end = 0;
  }
}

UNSEEN void __wrap_ledger_enter(Ledger *ledger, const char *name, PhaseKind kind, double bytes) {
  int phase = 0;
  while (phase < phase_count && strcmp(names[phase], name) != 0) phase++;
  if (phase == phase_count) snprintf(names[phase_count++], PHASE_NAME_SIZE, "%s", name);
  if (omp_in_parallel()) {
    own_phase = phase;
  } else {
    team_phase = phase;
    is_counting = ledger->runtime != NULL;
#pragma omp parallel
    own_phase = -1;
  }
  if (ledger->runtime) is_counting = true;
  __real_ledger_enter(ledger, name, kind, bytes);
}

UNSEEN Norms __wrap_solver_norms(Solver *solver) {
  is_counting = false;
  for (int phase = 0; phase < phase_count; phase++) {
    double sums[2] = {0, 0};
    for (int n = 0; n < MOST_THREADS; n++) {
      sums[0] += (double)counts[n][phase][0];
      sums[1] += (double)counts[n][phase][1];
    }
    if (sums[0] + sums[1] > 0) {
      printf("local %s %.3f\n", names[phase], sums[1] / (sums[0] + sums[1]));
    }
  }
  return __real_solver_norms(solver);
}

UNSEEN void __tsan_init(void) {
  const char *threads = getenv("THREADS_IN_DOMAIN"), *bytes = getenv("PAGE_BYTES");
  if (!threads || !bytes) abort();
  threads_in_domain = (int)strtol(threads, NULL, 10);
  page_bytes = strtoul(bytes, NULL, 10);
}

UNSEEN void __tsan_func_entry(void *caller) { (void)caller; }
UNSEEN void __tsan_func_exit(void) {}

#define ACCESS(name) \
  UNSEEN void __tsan_##name(const void *place) { touch(place); }
#define OF_SIZE(bytes) \
  ACCESS(read##bytes)  \
  ACCESS(write##bytes) ACCESS(unaligned_read##bytes) ACCESS(unaligned_write##bytes)
OF_SIZE(1)
OF_SIZE(2)
OF_SIZE(4)
OF_SIZE(8)
OF_SIZE(16)

UNSEEN long __tsan_atomic64_load(const long *place, int order) {
  (void)order;
  return __atomic_load_n(place, __ATOMIC_SEQ_CST);
}

// The threads take turns, as if each had a core. Otherwise the first would take its neighbour's
// work.
UNSEEN long __tsan_atomic64_fetch_add(long *place, long more, int order) {
  (void)order;
  sched_yield();
  return __atomic_fetch_add(place, more, __ATOMIC_SEQ_CST);
}
