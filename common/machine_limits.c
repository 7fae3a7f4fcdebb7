// The limits that control groups set.
#include <sys/stat.h>

#include "common/machine.h"

static double statistic(const char *folder, const char *label) {
  return strtod(read_after(label, "%s/memory.stat", folder).text, NULL);
}

// A group's use includes its page cache, which Linux gives up on demand.
static double memory_left(double limit, double used, double cached) {
  return isfinite(used) ? fmax(limit - fmax(used - cached, 0), 0) : limit;
}

static double memory_version_1(const char *folder) {
  return memory_left(
      read_in(folder, "memory.limit_in_bytes", ""), read_in(folder, "memory.usage_in_bytes", ""),
      statistic(folder, "\ntotal_active_file ") + statistic(folder, "\ntotal_inactive_file "));
}

static double memory_version_2(const char *folder) {
  return memory_left(read_in(folder, "memory.max", ""), read_in(folder, "memory.current", ""),
                     statistic(folder, "\nactive_file ") + statistic(folder, "\ninactive_file "));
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
  char folder[2 * PATH_MAX];
  Fact group = read_after(label, "/proc/self/cgroup");
  if (!*group.text) return;
  for (char *slash = strchr(group.text, '\0'); slash; slash = strrchr(group.text, '/')) {
    *slash = '\0';
    snprintf(folder, sizeof folder, "%s%s", mount, group.text);
    double value = read(folder);
    struct stat status;
    if (isfinite(value) && value <= limit->value) {
      *limit = (GroupLimit){value, stat(folder, &status) == 0 ? status.st_ino : 0};
    }
  }
}

double machine_free_memory(void) {
  GroupLimit limit = {.value = 1024 * read_in("/proc", "meminfo", "MemAvailable")};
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
