#include "common/binding.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/machine.h"

bool binding_is_given(void) {
  static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PLACES",    "GOMP_CPU_AFFINITY",
                                          "KMP_AFFINITY",  "KMP_HW_SUBSET", "LIKWID_PIN"};
  for (int n = 0; n < COUNT_OF(variables); n++) {
    const char *value = getenv(variables[n]);
    if (value && *value) return true;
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
    if (!cpus_have(allowed, cpu)) continue;
    const int core = machine_core_of(cpu);
    if (cpus_have(&listed, core)) continue;
    cpus_add(&listed, core);
    cores[count++] = (Core){core, cpu, 0};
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
static bool claim(int file, int core) {
  struct flock lock = {.l_type = F_RDLCK, .l_start = core, .l_len = 1}, other = lock;
  fcntl(file, F_OFD_SETLK, &lock);
  other.l_type = F_WRLCK;
  if (fcntl(file, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK) return true;
  lock.l_type = F_UNLCK;
  fcntl(file, F_OFD_SETLK, &lock);
  return false;
}

// Other programs make no claims, but the scheduler has started this one on an idle core. So the
// search starts there, unless runs that start elsewhere would get other kinds of cores.
static int first_to_try(const Core *cores, int total, int count) {
  CpuSet kinds[MOST_CORE_KINDS];
  if (count == total || machine_core_kinds(kinds) > 1) return 0;
  const int current = machine_core_of(max_int(sched_getcpu(), 0));
  for (int n = 0; n < total / count * count; n++) {
    const int first = n / count * count;
    if (cores[n].core == current && cores[first].domain == cores[first + count - 1].domain) {
      return first;
    }
  }
  return 0;
}

bool binding_claim(const CpuSet *allowed, int part, int parts, int count, int *cpus) {
  static Core all[MOST_CPUS];
  const int listed = list_cores(allowed, all), first = listed * part / parts;
  const int total = listed * (part + 1) / parts - first;
  if (listed / parts < count) return false;  // so the ranks decide alike
  const Core *cores = all + first;
  const int start = first_to_try(cores, total, count);
  const int file = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
  int claimed = 0;
  for (int n = 0; n < total && claimed < count; n++) {
    const Core *own = &cores[(start + n) % total];
    if (claim(file, own->core)) cpus[claimed++] = own->cpu;
  }
  if (claimed < count) close(file);
  return claimed == count;
}
