// A library for LD_PRELOAD that makes up the clock and the scheduler's counts.
//
//   REGION_SECONDS=x  each reading of the wall clock is that much later than the last
//                     (at least 0.01, or the trials of the copy bandwidth never end)
//   WAIT_SECONDS=x    between two readings, the last OpenMP thread waits that long for a core
//   IDLE_TICKS=n      between two readings, each CPU is idle for that many hundredths of a second
//
// Between two readings, every thread also uses 2 ms of CPU time and is preempted 3 times.
#include <dlfcn.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static long nanoseconds_in(const char *variable) {
  const char *text = getenv(variable);
  return text ? (long)(1e9 * strtod(text, NULL)) : 0;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  static _Thread_local long cpu, wall;
  const long second = 1000000000;
  const long now = clock == CLOCK_THREAD_CPUTIME_ID ? (cpu += second / 500)
                                                    : (wall += nanoseconds_in("REGION_SECONDS"));
  *time = (struct timespec){now / second, now % second};
  return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage) {
  static _Thread_local long switches;
  (void)who;
  *usage = (struct rusage){.ru_nivcsw = switches += 3};
  return 0;
}

static FILE *made_up_stat(void) {
  static char text[64 * CPU_SETSIZE];
  static long idle = 900;
  idle += nanoseconds_in("IDLE_TICKS") / 1000000000;
  int length = sprintf(text, "cpu  1 1 1 1 1\n");
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    length += sprintf(text + length, "cpu%d 1 2 3 %ld 5 6\n", cpu, idle);
  }
  return fmemopen(text, (size_t)length, "r");
}

FILE *fopen(const char *path, const char *mode) {
  FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  if (strcmp(path, "/proc/stat") == 0) return made_up_stat();
  if (strcmp(path, "/proc/thread-self/schedstat") != 0) return real(path, mode);
  if (!getenv("WAIT_SECONDS")) return NULL;
  static _Thread_local char text[64];
  static _Thread_local long waited = 5000000000;
  if (omp_get_thread_num() == omp_get_num_threads() - 1) waited += nanoseconds_in("WAIT_SECONDS");
  snprintf(text, sizeof text, "7 %ld 9\n", waited);
  return fmemopen(text, strlen(text), mode);
}
