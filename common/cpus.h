// Sets of logical CPUs. The C library's cpu_set_t holds only 1,024, and large machines have more.
#pragma once

#include <sched.h>

#include "common/portable.h"

enum { MOST_CPUS = 8192 };  // the most that Linux can be built for

typedef struct {
  cpu_set_t parts[MOST_CPUS / CPU_SETSIZE];
} CpuSet;

static inline bool cpus_have(const CpuSet *cpus, long cpu) {
  return CPU_ISSET_S((size_t)cpu, sizeof *cpus, cpus->parts) != 0;
}

static inline int cpus_count(const CpuSet *cpus) { return CPU_COUNT_S(sizeof *cpus, cpus->parts); }

static inline bool cpus_equal(const CpuSet *a, const CpuSet *b) {
  return CPU_EQUAL_S(sizeof *a, a->parts, b->parts);
}

void cpus_add(CpuSet *cpus, int cpu);
void cpus_add_all(CpuSet *cpus, const CpuSet *more);
CpuSet cpus_in_both(const CpuSet *a, const CpuSet *b);
int cpus_first(const CpuSet *cpus);  // 0 if there is none

// Linux's lists, as in "0-3,8".
CpuSet cpus_from_text(const char *text);
void cpus_text(const CpuSet *cpus, char *text, size_t size);

// Where the calling thread may run. The set is empty if that is unknown, as in some simulators.
CpuSet cpus_of_thread(void);
void cpus_bind_thread(const CpuSet *cpus);
