// How this process was started, judged from its environment and without calling MPI.
#pragma once

#include <stdbool.h>

typedef struct {
  int rank, size;  // 0 and 1 without a launcher
  bool speaks_mpi;
} Launcher;

Launcher launcher_find(void);

// Ends one of several copies that cannot reach each other. Only the first prints `advice`.
_Noreturn void launcher_refuse(Launcher launcher, const char *advice);
