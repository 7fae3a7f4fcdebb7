// The limits that control groups set.
#include <sys/stat.h>

#include "common/machine.h"
#include "common/system_files.h"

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
