#include "common/binding.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/machine.h"

bool binding_is_given(void) {
  static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PLACES",    "GOMP_CPU_AFFINITY",
                                          "KMP_AFFINITY",  "KMP_HW_SUBSET", "LIKWID_PIN"};
  for (int n = 0; n < COUNT_OF(variables); n++) {
    if (getenv(variables[n]) && *getenv(variables[n])) return true;
  }
  return false;
}

typedef struct {
  int core;  // named by its first CPU, which need not be allowed
  int cpu, domain;
} Core;

static int by_domain(const void *a, const void *b) {
  const Core *left = a, *right = b;
  return left->domain != right->domain ? left->domain - right->domain : left->core - right->core;
}

// Neighbouring threads work on neighbouring planes, so the cores of a NUMA domain stay together.
static int list_cores(const CpuSet *allowed, Core *cores) {
  CpuSet listed = {0};
  int count = 0;
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (!cpus_have(allowed, cpu) || cpus_have(&listed, machine_core_of(cpu))) continue;
    cores[count] = (Core){machine_core_of(cpu), cpu, 0};
    cpus_add(&listed, cores[count++].core);
  }
  CpuSet domain;
  for (int index = 0; machine_numa_domain(index, &domain); index++) {
    for (Core *own = cores; own < cores + count; own++) {
      if (cpus_have(&domain, own->cpu)) own->domain = index;
    }
  }
  qsort(cores, (size_t)count, sizeof *cores, by_domain);
  return count;
}

// A claim is a read lock on the core's byte of a file that every user of the machine can open, so
// it needs no file of our own and ends with the process. Locking before looking means that two runs
// never both succeed. Where locks do not work, every core counts as free.
static bool claim(int file, const Core *cores, int count) {
  bool is_free = true;
  for (const Core *own = cores; own < cores + count && is_free; own++) {
    struct flock lock = {.l_type = F_RDLCK, .l_start = own->core, .l_len = 1};
    fcntl(file, F_OFD_SETLK, &lock);
    lock.l_type = F_WRLCK;
    is_free = fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK;
  }
  if (!is_free) fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  return is_free;
}

bool binding_claim(const CpuSet *allowed, int part, int parts, int count, int *cpus) {
  static Core all[MOST_CPUS];
  const int total = list_cores(allowed, all), first = total * part / parts;
  const Core *cores = all + first;
  const int groups = (total * (part + 1) / parts - first) / count;
  // Other programs make no claims. But the scheduler has started this one on a core that was idle.
  const int current = machine_core_of(max_int(sched_getcpu(), 0));
  int start = 0;
  for (int n = 0; n < groups * count; n++) {
    if (cores[n].core == current) start = n / count;
  }
  const int file = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
  for (int tried = 0; tried < groups; tried++) {
    const Core *group = cores + (ptrdiff_t)((start + tried) % groups) * count;
    if (!claim(file, group, count)) continue;
    for (int n = 0; n < count; n++) cpus[n] = group[n].cpu;
    return true;
  }
  return false;
}
