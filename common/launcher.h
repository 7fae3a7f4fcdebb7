// How this process was started, judged from its environment and without calling MPI.
#pragma once

#include <stdbool.h>

typedef struct {
  int rank;         // 0 without a launcher
  int local_rank;   // among the copies on this node; -1 if the launcher does not say
  int copies;       // at least so many were started
  bool hides_size;  // there may be more
  bool speaks_mpi;
  bool forbids_mpi;    // the user has set SP_MPI=0
  bool runs_a_script;  // srun started another program, which may call this one many times
} Launcher;

Launcher launcher_find(void);

static inline bool launcher_started_several(Launcher launcher) {
  return launcher.copies > 1 || launcher.rank > 0;
}

static inline bool launcher_started_one(Launcher launcher) {
  return !launcher_started_several(launcher) && !launcher.hides_size;
}

// Ends this process, which is one of several copies that cannot reach each other through MPI. If
// the launcher says that there are several, only the first prints `advice`.
_Noreturn void launcher_refuse(Launcher launcher, const char *advice);
