#include "common/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/system_files.h"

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
