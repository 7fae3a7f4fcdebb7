#include "common/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/text.h"

// The rest of the first line of a file that holds `label`; false if there is none.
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

// Schedulers put the limit on the job's group, which is some way above the process's own.
static double group_limit(const char *label, const char *mount, const char *limit_file) {
  char group[PATH_MAX / 2], path[PATH_MAX];
  if (!read_after("/proc/self/cgroup", label, group, sizeof group)) return INFINITY;
  double limit = INFINITY;
  for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
    *slash = '\0';
    snprintf(path, sizeof path, "%s%s/%s", mount, group, limit_file);
    limit = fmin(limit, read_limit(path, ""));
  }
  return limit;
}

double machine_free_memory(void) {
  double version_1 = group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
  double version_2 = group_limit("0::", "/sys/fs/cgroup", "memory.max");
  return fmin(1024 * read_limit("/proc/meminfo", "MemAvailable"), fmin(version_1, version_2));
}

void machine_cpus_text(const cpu_set_t *cpus, char *text, size_t size) {
  text[0] = '\0';
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, cpus)) continue;
    int first = cpu;
    while (CPU_ISSET(cpu + 1, cpus)) cpu++;
    append(text, size, "%s%d", *text ? "," : "", first);
    if (cpu > first) append(text, size, "-%d", cpu);
  }
}
