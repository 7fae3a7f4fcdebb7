// Finds out whether other work took the cores. CPU time cannot show that, since it is just as low
// for a thread that sleeps at a barrier or waits for a GPU. So this measures the time that a thread
// waited in the scheduler's run queue. The worst thread counts, since all the others wait for it.
#include "sp/run/load.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/simulation.h"
#include "common/system_files.h"
#include "common/team.h"

// Zero on a kernel that keeps no such count.
static double seconds_in_queue(void) {
  const double second_field = read_in("/proc/thread-self", "schedstat", " ");
  return isfinite(second_field) ? 1e-9 * second_field : 0;
}

// A line reads "cpu3 user nice system idle iowait ...", in clock ticks.
static double idle_seconds(const CpuSet *cpus) {
  FILE *file = fopen("/proc/stat", "r");
  if (!file) return 0;
  double ticks = 0;
  char line[256], *rest;
  while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
    if (!isdigit((unsigned char)line[3])) continue;
    const long cpu = strtol(line + 3, &rest, 10);
    if (!cpus_have(cpus, cpu)) continue;
    for (int column = 0; column < 5; column++) {
      const double value = strtod(rest, &rest);
      if (column >= 3) ticks += value;
    }
  }
  fclose(file);
  return ticks / (double)sysconf(_SC_CLK_TCK);
}

static Load thread_so_far(void) {
  struct timespec cpu = {0};
  struct rusage usage = {0};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);  // getrusage() lags by up to a tick
  getrusage(RUSAGE_THREAD, &usage);
  return (Load){(double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec, (double)usage.ru_nivcsw,
                seconds_in_queue()};
}

static _Thread_local Load at_start;
static double idle_at_start;

static void add_load(Load *sum, Load part) {
  sum->cpu_seconds += part.cpu_seconds;
  sum->involuntary_switches += part.involuntary_switches;
  sum->waited_seconds = fmax(sum->waited_seconds, part.waited_seconds);
}

void load_start(const CpuSet *cpus) {
  if (IS_SIMULATED) return;
  idle_at_start = idle_seconds(cpus);
#pragma omp parallel
  at_start = thread_so_far();
}

Load load_stop(const CpuSet *cpus, double seconds) {
  Load own = {0}, team = {0};
  if (IS_SIMULATED) return team;
#pragma omp parallel
  {
    const Load now = thread_so_far();
#pragma omp critical
    add_load(&own, (Load){now.cpu_seconds - at_start.cpu_seconds,
                          now.involuntary_switches - at_start.involuntary_switches,
                          now.waited_seconds - at_start.waited_seconds});
  }
  // The scheduler may put two threads on one core and leave another idle. That wait is not due to
  // other work, so the wait is capped at the CPU time that others used on these CPUs.
  const double idle = idle_seconds(cpus) - idle_at_start;
  own.waited_seconds =
      fmin(own.waited_seconds, cpus_count(cpus) * seconds - idle - own.cpu_seconds);
  Load *all = team_gather_to_first(&own, sizeof own);
  if (all) {
    for (int rank = 0; rank < team_size(); rank++) add_load(&team, all[rank]);
  }
  free(all);
  team.waited_seconds = fmin(team.waited_seconds, seconds);  // the readings lie outside the region
  return team;
}
