#include "common/machine.h"

#include <sys/utsname.h>

void machine_host(char *text, size_t size) {
  struct utsname names;
  snprintf(text, size, "%s", uname(&names) == 0 ? names.nodename : "unknown");
}

Fact machine_processor(void) {
  Fact name = read_after("model name", "/proc/cpuinfo");  // Arm has none
  struct utsname names;
  if (*name.text) return name;
  snprintf(name.text, sizeof name.text, "%s", uname(&names) == 0 ? names.machine : "unknown");
  return name;
}

const char *machine_job_id(void) {
  static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
  for (int n = 0; n < COUNT_OF(variables); n++) {
    if (getenv(variables[n])) return getenv(variables[n]);
  }
  return NULL;
}

Fact machine_kernel(void) {
  Fact release;
  struct utsname names;
  snprintf(release.text, sizeof release.text, "%s", uname(&names) == 0 ? names.release : "");
  return release;
}

Fact machine_governor(int cpu) {
  return read_after("", "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu);
}

double machine_load(void) { return read_in("/proc", "loadavg", ""); }
double machine_memory(void) { return 1024 * read_in("/proc", "meminfo", "MemTotal"); }

// The host's file reads "always [madvise] never". A parent process may have turned huge pages off.
Fact machine_huge_pages(void) {
  Fact mode = read_after("[", "/sys/kernel/mm/transparent_hugepage/enabled");
  mode.text[strcspn(mode.text, "]")] = '\0';
  return read_in("/proc/self", "status", "THP_enabled") == 0 ? (Fact){"never"} : mode;
}

// The first line reads "55d0c8a00000 bind:0 file=/path/of/the/program ...".
Fact machine_memory_policy(void) {
  Fact policy = read_after(" ", "/proc/self/numa_maps");
  char *end = strstr(policy.text, " file=");  // a policy's name may hold a space
  if (!end) end = policy.text + strcspn(policy.text, " ");
  *end = '\0';
  return policy;
}
