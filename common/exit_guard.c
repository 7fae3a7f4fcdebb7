#include "common/exit_guard.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/simulation.h"

static const char *guard_message = "";
static volatile pid_t guarded_process;  // a library's own child processes end as they like
static struct sigaction earlier_action;

static void end_if_guarded(void) {
  if (guarded_process != getpid()) return;
  (void)!write(STDERR_FILENO, guard_message, strlen(guard_message));
  _Exit(EXIT_MACHINE);
}

static void on_abort(int number) {
  (void)number;
  end_if_guarded();
}

// libgomp calls exit(), and LLVM's OpenMP library calls abort(). Open MPI calls _exit(), for which
// C has no handler, so this function takes its place. It is weak, since a static C library may
// define it together with _Exit().
__attribute__((weak)) void _exit(int status) {
  end_if_guarded();
  _Exit(status);
}

void exit_guard_begin(const char *message) {
  if (IS_SIMULATED) return;  // all ranks share one process, and so its handlers
  if (!*guard_message) atexit(end_if_guarded);
  guard_message = message;
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, &earlier_action);
  guarded_process = getpid();
}

void exit_guard_end(void) {
  if (IS_SIMULATED) return;
  guarded_process = 0;
  struct sigaction current;
  sigaction(SIGABRT, NULL, &current);
  // If MPI has installed a handler of its own in the meantime, that one stays.
  if (current.sa_handler == on_abort) sigaction(SIGABRT, &earlier_action, NULL);
}
