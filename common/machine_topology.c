// Cores, caches and NUMA domains.
#include "common/machine.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define READ_LIST(...) cpus_from_text(read_after("", __VA_ARGS__).text)

double machine_numa_nodes(void) {
  const CpuSet nodes = READ_LIST("/sys/devices/system/node/online");  // listed as CPUs are
  return cpus_count(&nodes) ? (double)cpus_count(&nodes) : NAN;
}

// Intel lists its efficiency cores. Arm rates each core with a capacity, as does a new kernel on
// Intel's hybrid CPUs, where the ratings also differ a little within one kind.
int machine_core_kinds(CpuSet kinds[MOST_CORE_KINDS]) {
  const CpuSet online = READ_LIST(CPU_FOLDER "/online");
  const CpuSet efficient = READ_LIST("/sys/devices/cpu_atom/cpus");
  double marks[MOST_CORE_KINDS];
  int count = 0;
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (!cpus_have(&online, cpu)) continue;
    const double mark = cpus_count(&efficient)
                            ? cpus_have(&efficient, cpu)
                            : as_limit(read_after("", CPU_FOLDER "/cpu%d/cpu_capacity", cpu));
    int kind = 0;
    while (kind < count && marks[kind] != mark) kind++;
    if (kind == MOST_CORE_KINDS) return 0;
    if (kind == count) kinds[count++] = (CpuSet){0};
    marks[kind] = mark;
    cpus_add(&kinds[kind], cpu);
  }
  return count;
}

bool machine_cache(int cpu, int index, Cache *cache) {
  char folder[80];
  snprintf(folder, sizeof folder, CPU_FOLDER "/cpu%d/cache/index%d", cpu, index);
  const char type = *read_after("", "%s/type", folder).text;
  if (!type) return false;
  const char *letter = type == 'D' ? "d" : (type == 'I' ? "i" : "");
  cache->level = read_in(folder, "level", "");
  snprintf(cache->name, sizeof cache->name, "L%g%s", cache->level, letter);
  cache->bytes = 1024 * read_in(folder, "size", "");
  const CpuSet sharers = READ_LIST("%s/shared_cpu_list", folder);
  cache->sharers = cpus_count(&sharers);
  return true;
}

double machine_cache_share(int cpu, int threads, double last_level) {
  double share = 0;
  Cache cache;
  for (int index = 0; machine_cache(cpu, index, &cache); index++) {
    const int sharers = cache.sharers ? min_int(cache.sharers, threads) : threads;
    if (isfinite(cache.bytes) && cache.level <= last_level) {
      share = fmax(share, cache.bytes / sharers);
    }
  }
  return share;
}

int machine_core_of(int cpu) {
  const Fact siblings = read_after("", CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);
  return (int)fmin(as_limit(siblings), cpu);
}

CpuSet machine_cores(const CpuSet *cpus) {
  CpuSet cores = {0};
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (cpus_have(cpus, cpu)) cpus_add(&cores, machine_core_of(cpu));
  }
  return cores;
}

bool machine_numa_domain(int index, CpuSet *cpus) {
  const CpuSet nodes = READ_LIST("/sys/devices/system/node/online");
  for (int node = 0; node < MOST_CPUS; node++) {
    if (!cpus_have(&nodes, node) || index-- > 0) continue;
    *cpus = READ_LIST("/sys/devices/system/node/node%d/cpulist", node);
    return true;
  }
  return false;
}

int machine_domains_of(const CpuSet *cpus) {
  int count = 0;
  CpuSet domain;
  for (int index = 0; machine_numa_domain(index, &domain); index++) {
    domain = cpus_in_both(&domain, cpus);
    count += cpus_count(&domain) > 0;
  }
  return count;
}

CpuSet machine_cpus_near(const char *pci_address) {
  return READ_LIST("/sys/bus/pci/devices/%s/local_cpulist", pci_address);
}
