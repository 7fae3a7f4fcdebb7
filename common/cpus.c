#include "common/cpus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/text.h"

void cpus_add(CpuSet *cpus, int cpu) {
  if (cpu >= MOST_CPUS) {
    fail(EXIT_MACHINE, "this process may run on CPU %d; keep it to those below %d", cpu, MOST_CPUS);
  }
  CPU_SET_S((size_t)cpu, sizeof *cpus, cpus->parts);
}

void cpus_add_all(CpuSet *cpus, const CpuSet *more) {
  CPU_OR_S(sizeof *cpus, cpus->parts, cpus->parts, more->parts);
}

CpuSet cpus_in_both(const CpuSet *a, const CpuSet *b) {
  CpuSet both;
  CPU_AND_S(sizeof both, both.parts, a->parts, b->parts);
  return both;
}

int cpus_first(const CpuSet *cpus) {
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (cpus_have(cpus, cpu)) return cpu;
  }
  return 0;
}

CpuSet cpus_from_text(const char *text) {
  CpuSet cpus = {0};
  for (char *end; *text; text = end + strspn(end, ",")) {
    const long first = strtol(text, &end, 10);
    if (end == text) break;
    const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++) cpus_add(&cpus, (int)cpu);
  }
  return cpus;
}

void cpus_text(const CpuSet *cpus, char *text, size_t size) {
  text[0] = '\0';
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (!cpus_have(cpus, cpu)) continue;
    const int first = cpu;
    while (cpus_have(cpus, cpu + 1)) cpu++;
    append(text, size, "%s%d", *text ? "," : "", first);
    if (cpu > first) append(text, size, "-%d", cpu);
  }
}

// The kernel refuses a mask that is shorter than its own, and does not say how long that is.
CpuSet cpus_of_thread(void) {
  enum { LONGEST_MASK = 1 << 20 };
  for (int possible = CPU_SETSIZE;; possible *= 2) {
    const size_t bytes = CPU_ALLOC_SIZE(possible);
    cpu_set_t *mask = allocate_or_fail(1, bytes);
    const int error = sched_getaffinity(0, bytes, mask) == 0 ? 0 : errno;
    CpuSet cpus = {0};
    for (int cpu = 0; cpu < possible; cpu++) {
      if (CPU_ISSET_S((size_t)cpu, bytes, mask)) cpus_add(&cpus, cpu);
    }
    free(mask);
    if (error != EINVAL || possible == LONGEST_MASK) return cpus;
  }
}

void cpus_bind_thread(const CpuSet *cpus) { sched_setaffinity(0, sizeof *cpus, cpus->parts); }
