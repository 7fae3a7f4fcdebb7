// Facts about the Linux host.
#pragma once

#include <sys/types.h>

#include "common/cpus.h"
#include "common/system_files.h"

void machine_host(char *text, size_t size);
Fact machine_processor(void);

// A fact that cannot be read comes back as empty text, or as a number that is not finite.
Fact machine_kernel(void);
Fact machine_governor(int cpu);
double machine_load(void);    // over the last minute
double machine_memory(void);  // bytes
double machine_numa_nodes(void);
Fact machine_huge_pages(void);     // "always", "madvise" or "never"
Fact machine_memory_policy(void);  // this process's, as in "interleave:0-1"

// The host's CPUs by their kind, such as performance and efficiency cores. Returns how many kinds.
enum { MOST_CORE_KINDS = 8 };
int machine_core_kinds(CpuSet kinds[MOST_CORE_KINDS]);

typedef struct {
  char name[16];  // as in "L1d"
  double level, bytes;
  int sharers;  // the logical CPUs that use it
} Cache;

// One of a CPU's caches; false past the last.
bool machine_cache(int cpu, int index, Cache *cache);

// The bytes that fall to a CPU of its largest cache up to that level, if the host runs so many
// threads and they crowd onto that cache as far as they can. It is 0 if Linux does not say.
double machine_cache_share(int cpu, int threads, double last_level);

// The batch scheduler's name for this job, or null.
const char *machine_job_id(void);

// The bytes that can be allocated without swapping and within the control group's limit.
double machine_free_memory(void);

typedef struct {
  double value;  // infinite if there is no limit
  ino_t group;   // the same for the processes of a node that share the limit
} GroupLimit;

// How many CPUs' worth of time this process's control group may use.
GroupLimit machine_cpu_quota(void);

// The physical cores that hold these logical CPUs, each named by its first CPU.
CpuSet machine_cores(const CpuSet *cpus);
int machine_core_of(int cpu);

bool machine_numa_domain(int index, CpuSet *cpus);  // false past the last
int machine_domains_of(const CpuSet *cpus);         // 0 if Linux does not say
CpuSet machine_cpus_near(const char *pci_address);  // likewise none

// One of powercap's counters. Together they cover each CPU package and its DRAM once.
typedef struct {
  char folder[64];
  int package;
  bool is_dram;
  double range_joules;  // at which it wraps around; infinite if unknown
} EnergyZone;

enum { MOST_ENERGY_ZONES = 256 };
int machine_energy_zones(EnergyZone zones[MOST_ENERGY_ZONES]);
double machine_zone_joules(const EnergyZone *zone);  // infinite if it cannot be read
