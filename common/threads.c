#include "common/threads.h"

#include <omp.h>
#include <stdlib.h>

#include "common/binding.h"
#include "common/exit_guard.h"
#include "common/fail.h"
#include "common/machine.h"

// libgomp keeps a record for each new thread on the stack, which many more would overflow.
enum { MOST_THREADS = 16384 };

static void add_place(CpuSet *cpus, int place) {
  int ids[omp_get_place_num_procs(place) + 1];
  omp_get_place_proc_ids(place, ids);
  for (int n = 0; n < omp_get_place_num_procs(place); n++) cpus_add(cpus, ids[n]);
}

static int bound_places(void) {
  return omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
}

CpuSet threads_allowed_cpus(void) {
  CpuSet cpus = {0};
  // With OMP_PROC_BIND, the calling thread is already bound to one place.
  for (int place = 0; place < bound_places(); place++) add_place(&cpus, place);
  if (!bound_places()) cpus = cpus_of_thread();
  return cpus;
}

int threads_wanted(void) { return min_int(omp_get_max_threads(), omp_get_thread_limit()); }

// If OpenMP's places are hardware threads, fewer threads than places would leave cores idle.
CpuSet threads_usual_cpus(const CpuSet *allowed) {
  const CpuSet cores = machine_cores(allowed);
  return bound_places() > cpus_count(&cores) ? *allowed : cores;
}

static bool is_one_core(const CpuSet *cpus) {
  enum { MOST_IN_A_CORE = 8 };
  if (cpus_count(cpus) > MOST_IN_A_CORE) return false;
  const CpuSet cores = machine_cores(cpus);
  return cpus_count(&cores) == 1;
}

// `claimed` has a CPU for each thread, or is null.
static Threads start_and_bind(int rank, int sharers, const int *claimed) {
  Threads threads = {.is_bound = true};
#pragma omp parallel
  {
    CpuSet own = {0};
    long count = omp_get_num_threads(), among_all = rank * count + omp_get_thread_num();
    if (claimed) {
      cpus_add(&own, claimed[omp_get_thread_num()]);
    } else if (sharers > 1 && bound_places()) {
      add_place(&own, (int)(among_all * bound_places() / (sharers * count)));
    }
    if (cpus_count(&own)) cpus_bind_thread(&own);
    own = cpus_of_thread();
#pragma omp critical
    {
      cpus_add_all(&threads.cpus, &own);
      threads.count = (int)count;
      threads.is_bound = threads.is_bound && is_one_core(&own);
    }
  }
  return threads;
}

Threads threads_start(int rank, int sharers, bool binds) {
  if ((unsigned)threads_wanted() > MOST_THREADS) {
    fail(EXIT_MACHINE, "cannot start the threads; OMP_NUM_THREADS may be at most %d", MOST_THREADS);
  }
  const CpuSet allowed = threads_allowed_cpus();
  int *cpus = allocate_or_fail((size_t)threads_wanted(), sizeof *cpus);
  binds = binds && !binding_is_given() &&
          binding_claim(&allowed, rank, sharers, threads_wanted(), cpus);
  exit_guard_begin(
      "sp: cannot start the threads; lower OMP_NUM_THREADS or OMP_STACKSIZE, or raise ulimit -u\n");
  const Threads threads = start_and_bind(rank, sharers, binds ? cpus : NULL);
  exit_guard_end();
  free(cpus);
  return threads;
}
