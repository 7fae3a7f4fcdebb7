// A library for LD_PRELOAD that makes the machine look like another.
//
//   PRETEND_FILES=folder    stands in for /, where it has the file
//   PRETEND_THREAD_LEVEL=n  the level that MPI provides
//   PRETEND_MPI_ENDS=1      the process ends where MPI would start
//   PRETEND_CPUS=n          the kernel has that many possible CPUs, and offers the last two
//   PRETEND_TICK=seconds    the program's clock moves on by so much whenever it is read
//   PRETEND_RESOLUTION=s    the program's clock is the real one, rounded down to steps of that
//   PRETEND_AFFINITY=answer the program's question for its CPUs is "ignored" or "refused"
//
// In that folder, an energy_uj that reads "200 W 10000 J" rises with this clock, and wraps around.
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now;

// Libraries, such as MPI's, get the true answers.
static const char *setting_for(const char *name, const void *caller) {
  Dl_info file;
  const char *value = getenv(name);
  return value && dladdr(caller, &file) && !strstr(file.dli_fname, ".so") ? value : NULL;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
  const char *tick = setting_for("PRETEND_TICK", __builtin_return_address(0));
  if (!tick || clock != CLOCK_MONOTONIC) {
    const char *resolution = getenv("PRETEND_RESOLUTION");
    const int status = real(clock, time);
    if (resolution) time->tv_nsec -= time->tv_nsec % (long)(1e9 * strtod(resolution, NULL));
    return status;
  }
  now += strtod(tick, NULL);
  *time = (struct timespec){(time_t)now, (long)(1e9 * (now - (double)(time_t)now))};
  return 0;
}

static FILE *energy_counter(FILE *description) {
  static char text[64];
  char *rest = fgets(text, sizeof text, description);
  fclose(description);
  if (!rest) return NULL;
  const double watts = strtod(text, &rest), range = strtod(rest + strlen(" W"), NULL);
  snprintf(text, sizeof text, "%lld\n", (long long)(1e6 * watts * now) % (long long)(1e6 * range));
  return fmemopen(text, strlen(text), "r");
}

FILE *fopen(const char *path, const char *mode) {
  FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  const char *root = getenv("PRETEND_FILES");
  if (!root || *path != '/' || *mode != 'r') return real(path, mode);
  char other[PATH_MAX];
  snprintf(other, sizeof other, "%s%s", root, path);
  FILE *file = real(other, mode);
  if (file && strstr(path, "/energy_uj")) return energy_counter(file);
  return file || strstr(path, "/powercap/") ? file : real(path, mode);
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  int (*real)(pid_t, size_t, cpu_set_t *) = dlsym(RTLD_NEXT, "sched_getaffinity");
  const char *answer = setting_for("PRETEND_AFFINITY", __builtin_return_address(0));
  if (answer) {
    errno = ENOSYS;
    return strcmp(answer, "refused") == 0 ? -1 : 0;
  }
  const char *text = getenv("PRETEND_CPUS");
  if (!text) return real(pid, size, set);
  const size_t possible = strtoul(text, NULL, 10);
  if (size * CHAR_BIT < possible) {
    errno = EINVAL;
    return -1;
  }
  CPU_ZERO_S(size, set);
  CPU_SET_S(possible - 2, size, set);
  CPU_SET_S(possible - 1, size, set);
  return 0;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  int (*real)(int *, char ***, int, int *) = dlsym(RTLD_NEXT, "MPI_Init_thread");
  if (getenv("PRETEND_MPI_ENDS")) {
    fflush(NULL);
    _Exit(0);
  }
  int status = real(argc, argv, required, provided);
  const char *level = getenv("PRETEND_THREAD_LEVEL");
  if (level) *provided = (int)strtol(level, NULL, 10);
  return status;
}
