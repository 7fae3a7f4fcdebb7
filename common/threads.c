#include "common/threads.h"

#include <omp.h>

static void add_place(cpu_set_t *cpus, int place) {
  int ids[omp_get_place_num_procs(place) + 1];
  omp_get_place_proc_ids(place, ids);
  for (int n = 0; n < omp_get_place_num_procs(place); n++) CPU_SET(ids[n], cpus);
}

static int bound_places(void) {
  return omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
}

cpu_set_t threads_allowed_cpus(void) {
  cpu_set_t cpus = {0};
  // With OMP_PROC_BIND, the calling thread is already bound to one place.
  for (int place = 0; place < bound_places(); place++) add_place(&cpus, place);
  if (!bound_places()) sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

int threads_start(int rank, int sharers, cpu_set_t *used) {
  int threads = 1;
  CPU_ZERO(used);
#pragma omp parallel
  {
    cpu_set_t own = {0};
    long count = omp_get_num_threads(), among_all = rank * count + omp_get_thread_num();
    if (sharers > 1 && bound_places()) {
      add_place(&own, (int)(among_all * bound_places() / (sharers * count)));
      sched_setaffinity(0, sizeof own, &own);
    }
    sched_getaffinity(0, sizeof own, &own);
#pragma omp critical
    {
      CPU_OR(used, used, &own);
      threads = (int)count;
    }
  }
  return threads;
}
