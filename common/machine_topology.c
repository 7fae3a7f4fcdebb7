// Cores, caches and NUMA domains.
#include "common/machine.h"
#include "common/system_files.h"

double machine_numa_nodes(void) {
  const CpuSet nodes = read_list("/sys/devices/system/node/online");  // listed as CPUs are
  return cpus_count(&nodes) ? (double)cpus_count(&nodes) : NAN;
}

// Intel lists its efficiency cores. Arm rates each core with a capacity, as does a new kernel on
// Intel's hybrid CPUs, where the ratings also differ a little within one kind.
int machine_core_kinds(CpuSet kinds[MOST_CORE_KINDS]) {
  const CpuSet online = read_list("/sys/devices/system/cpu/online");
  const CpuSet efficient = read_list("/sys/devices/cpu_atom/cpus");
  double marks[MOST_CORE_KINDS];
  int count = 0;
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (!cpus_have(&online, cpu)) continue;
    char folder[64];
    snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d", cpu);
    const double mark =
        cpus_count(&efficient) ? cpus_have(&efficient, cpu) : read_in(folder, "cpu_capacity", "");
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
  char folder[80], path[96], type[16];
  snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/cache/index%d", cpu, index);
  snprintf(path, sizeof path, "%s/type", folder);
  if (!read_after(path, "", type, sizeof type)) return false;
  const char *letter = *type == 'D' ? "d" : (*type == 'I' ? "i" : "");
  cache->level = read_in(folder, "level", "");
  snprintf(cache->name, sizeof cache->name, "L%g%s", cache->level, letter);
  cache->bytes = 1024 * read_in(folder, "size", "");
  snprintf(path, sizeof path, "%s/shared_cpu_list", folder);
  const CpuSet sharers = read_list(path);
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
  char folder[64];
  snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", cpu);
  return (int)fmin(read_in(folder, "thread_siblings_list", ""), cpu);
}

CpuSet machine_cores(const CpuSet *cpus) {
  CpuSet cores = {0};
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (cpus_have(cpus, cpu)) cpus_add(&cores, machine_core_of(cpu));
  }
  return cores;
}

bool machine_numa_domain(int index, CpuSet *cpus) {
  const CpuSet nodes = read_list("/sys/devices/system/node/online");
  for (int node = 0; node < MOST_CPUS; node++) {
    if (!cpus_have(&nodes, node) || index-- > 0) continue;
    char path[64];
    snprintf(path, sizeof path, "/sys/devices/system/node/node%d/cpulist", node);
    *cpus = read_list(path);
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
  char path[96];
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpulist", pci_address);
  return read_list(path);
}
