#include "common/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

// Finds the file's first line that contains `label`, and copies what follows the label. Returns
// false if there is no such line.
static bool read_after(const char *path, const char *label, char *text, size_t size) {
  FILE *file = fopen(path, "r");
  if (!file) return false;
  char line[PATH_MAX], *found = NULL;
  while (!found && fgets(line, sizeof line, file)) found = strstr(line, label);
  fclose(file);
  if (!found) return false;
  found += strlen(label);
  found += strspn(found, " \t:");
  snprintf(text, size, "%.*s", (int)strcspn(found, "\n"), found);
  return true;
}

// Infinity stands for "no limit", which is also what a missing file means.
static double read_limit(const char *path, const char *label) {
  char text[64], *end;
  if (!read_after(path, label, text, sizeof text)) return INFINITY;
  double value = strtod(text, &end);
  return end == text ? INFINITY : value;
}

void machine_host(char *text, size_t size) {
  struct utsname names;
  snprintf(text, size, "%s", uname(&names) == 0 ? names.nodename : "unknown");
}

void machine_processor(char *text, size_t size) {
  struct utsname names;
  if (read_after("/proc/cpuinfo", "model name", text, size)) return;
  snprintf(text, size, "%s", uname(&names) == 0 ? names.machine : "unknown");  // Arm has no name
}

const char *machine_job_id(void) {
  static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
  for (int n = 0; n < COUNT_OF(variables); n++) {
    if (getenv(variables[n])) return getenv(variables[n]);
  }
  return NULL;
}

static double read_in(const char *folder, const char *file, const char *label) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, file);
  return read_limit(path, label);
}

void machine_kernel(char *text, size_t size) {
  struct utsname names;
  snprintf(text, size, "%s", uname(&names) == 0 ? names.release : "");
}

void machine_governor(int cpu, char *text, size_t size) {
  char path[112];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu);
  if (!read_after(path, "", text, size)) *text = '\0';
}

double machine_load(void) { return read_limit("/proc/loadavg", ""); }

double machine_memory(void) { return 1024 * read_limit("/proc/meminfo", "MemTotal"); }

static CpuSet read_list(const char *path) {
  char list[PATH_MAX];
  return cpus_from_text(read_after(path, "", list, sizeof list) ? list : "");
}

double machine_numa_nodes(void) {
  const CpuSet nodes = read_list("/sys/devices/system/node/online");  // listed as CPUs are
  return cpus_count(&nodes) ? (double)cpus_count(&nodes) : NAN;
}

// The host's file reads "always [madvise] never". A parent process may have turned huge pages off.
void machine_huge_pages(char *text, size_t size) {
  if (!read_after("/sys/kernel/mm/transparent_hugepage/enabled", "[", text, size)) *text = '\0';
  text[strcspn(text, "]")] = '\0';
  if (read_limit("/proc/self/status", "THP_enabled") == 0) snprintf(text, size, "never");
}

// The first line reads "55d0c8a00000 bind:0 file=/path/of/the/program ...".
void machine_memory_policy(char *text, size_t size) {
  if (!read_after("/proc/self/numa_maps", " ", text, size)) *text = '\0';
  char *rest = strstr(text, " file=");
  text[rest ? (size_t)(rest - text) : strcspn(text, " ")] = '\0';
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
  char list[PATH_MAX] = "";
  snprintf(path, sizeof path, "%s/shared_cpu_list", folder);
  read_after(path, "", list, sizeof list);
  const CpuSet sharers = cpus_from_text(list);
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

static bool read_zone_name(const char *folder, char name[32]) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/name", folder);
  return read_after(path, "", name, 32);
}

static int add_zone(EnergyZone *zones, int count, const char *folder, int package, bool is_dram) {
  zones[count] = (EnergyZone){.package = package,
                              .is_dram = is_dram,
                              .range_joules = 1e-6 * read_in(folder, "max_energy_range_uj", "")};
  snprintf(zones[count].folder, sizeof zones[count].folder, "%s", folder);
  return count + 1;
}

// Some kernels list a zone for each of an AMD package's dies, and all read the package's counter.
static bool dies_share_a_counter(void) {
  char vendor[32];
  return read_after("/proc/cpuinfo", "vendor_id", vendor, sizeof vendor) &&
         (strcmp(vendor, "AuthenticAMD") == 0 || strcmp(vendor, "HygonGenuine") == 0);
}

static bool has_package(const EnergyZone *zones, int count, int package) {
  for (int n = 0; n < count; n++) {
    if (zones[n].package == package) return true;
  }
  return false;
}

// AMD's packages are under intel-rapl too. A zone is named "package-0", or "package-0-die-1". The
// others would count energy twice: psys holds the packages, intel-rapl-mmio repeats them, and
// every subzone but dram is a part of its package.
int machine_energy_zones(EnergyZone zones[MOST_ENERGY_ZONES]) {
  enum { MOST_SUBZONES = 8 };
  static const char prefix[] = "package-";
  int count = 0;
  for (int zone = 0; zone < MOST_ENERGY_ZONES / 2; zone++) {
    char folder[sizeof zones->folder], name[32];
    const int length = snprintf(folder, sizeof folder, "/sys/class/powercap/intel-rapl:%x", zone);
    if (!read_zone_name(folder, name) || strncmp(name, prefix, strlen(prefix)) != 0) continue;
    const int package = (int)strtol(name + strlen(prefix), NULL, 10);
    if (has_package(zones, count, package) && dies_share_a_counter()) continue;
    count = add_zone(zones, count, folder, package, false);
    for (int subzone = 0; subzone < MOST_SUBZONES; subzone++) {
      snprintf(folder + length, sizeof folder - (size_t)length, ":%x", subzone);
      if (!read_zone_name(folder, name) || strcmp(name, "dram") != 0) continue;
      count = add_zone(zones, count, folder, package, true);
      break;
    }
  }
  return count;
}

double machine_zone_joules(const EnergyZone *zone) {
  return 1e-6 * read_in(zone->folder, "energy_uj", "");
}

// memory.stat has a name and a number on each line.
static double read_statistic(const char *folder, const char *name) {
  char path[PATH_MAX], line[128];
  snprintf(path, sizeof path, "%s/memory.stat", folder);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  double value = 0;
  const size_t length = strlen(name);
  while (fgets(line, sizeof line, file)) {
    const bool is_named = strncmp(line, name, length) == 0 && line[length] == ' ';
    if (is_named) value = strtod(line + length, NULL);
  }
  fclose(file);
  return value;
}

// A group's use includes its page cache, which Linux gives up on demand.
static double memory_left(double limit, double used, double cached) {
  return isfinite(used) ? fmax(limit - fmax(used - cached, 0), 0) : limit;
}

static double memory_version_1(const char *folder) {
  return memory_left(
      read_in(folder, "memory.limit_in_bytes", ""), read_in(folder, "memory.usage_in_bytes", ""),
      read_statistic(folder, "total_active_file") + read_statistic(folder, "total_inactive_file"));
}

static double memory_version_2(const char *folder) {
  return memory_left(
      read_in(folder, "memory.max", ""), read_in(folder, "memory.current", ""),
      read_statistic(folder, "active_file") + read_statistic(folder, "inactive_file"));
}

static double quota(double time, double period) {
  return time > 0 && isfinite(period) ? time / period : INFINITY;
}

static double quota_version_1(const char *folder) {
  return quota(read_in(folder, "cpu.cfs_quota_us", ""), read_in(folder, "cpu.cfs_period_us", ""));
}

static double quota_version_2(const char *folder) {
  return quota(read_in(folder, "cpu.max", ""), read_in(folder, "cpu.max", " "));
}

// Lowers `limit` to the least value that `read` finds in this process's control group and its
// ancestors. Schedulers put the limit on the job's group, which is some way above the process's
// own.
static void tighten(GroupLimit *limit, const char *label, const char *mount,
                    double (*read)(const char *folder)) {
  char group[PATH_MAX / 4], folder[PATH_MAX / 2];
  if (!read_after("/proc/self/cgroup", label, group, sizeof group)) return;
  for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
    *slash = '\0';
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    double value = read(folder);
    struct stat status;
    if (isfinite(value) && value <= limit->value) {
      *limit = (GroupLimit){value, stat(folder, &status) == 0 ? status.st_ino : 0};
    }
  }
}

double machine_free_memory(void) {
  GroupLimit limit = {.value = 1024 * read_limit("/proc/meminfo", "MemAvailable")};
  tighten(&limit, ":memory:", "/sys/fs/cgroup/memory", memory_version_1);
  tighten(&limit, "0::", "/sys/fs/cgroup", memory_version_2);
  return limit.value;
}

GroupLimit machine_cpu_quota(void) {
  GroupLimit limit = {.value = INFINITY};
  tighten(&limit, "cpu:", "/sys/fs/cgroup/cpu", quota_version_1);
  tighten(&limit, ":cpu,cpuacct:", "/sys/fs/cgroup/cpu", quota_version_1);
  tighten(&limit, "0::", "/sys/fs/cgroup", quota_version_2);
  return limit;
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
