// Preloaded: the process seems to be allowed the CPUs in the bit mask PRETEND_MASK, counted from
// PRETEND_FIRST_CPU, and each thread seems to stay where it is bound.
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local unsigned long own;

static unsigned long setting(const char *name) {
  const char *text = getenv(name);
  return text ? strtoul(text, NULL, 0) : 0;
}

static size_t first_cpu(void) { return setting("PRETEND_FIRST_CPU"); }

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  (void)pid;
  const unsigned long mask = own ? own : setting("PRETEND_MASK");
  memset(set, 0, size);
  for (size_t bit = 0; bit < 64; bit++) {
    if (mask >> bit & 1) CPU_SET_S(first_cpu() + bit, size, set);
  }
  return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set) {
  (void)pid;
  own = 0;
  for (size_t bit = 0; bit < 64; bit++) {
    if (CPU_ISSET_S(first_cpu() + bit, size, set)) own |= 1UL << bit;
  }
  return 0;
}
