#include "common/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"

Launcher launcher_find(void) {
  static const struct {
    const char *rank, *size;
  } families[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                  {"PMI_RANK", "PMI_SIZE"},
                  {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  Launcher launcher = {
      .size = 1,
      .speaks_mpi = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK")};
  // A shell from `srun --pty` is one task of a step, and what is typed there runs once.
  if (!launcher.speaks_mpi && getenv("SLURM_PTY_PORT")) return launcher;
  for (int n = 0; n < COUNT_OF(families); n++) {
    const char *rank = getenv(families[n].rank), *size = getenv(families[n].size);
    if (!rank || !size) continue;
    launcher.rank = (int)strtol(rank, NULL, 10);
    launcher.size = (int)strtol(size, NULL, 10);
    break;
  }
  return launcher;
}

void launcher_refuse(Launcher launcher, const char *advice) {
  if (launcher.rank == 0) {
    fprintf(stderr, "sp: started as %d unconnected copies; %s\n", launcher.size, advice);
  } else {
    sleep(1);  // a launcher kills the first copy as soon as any other has ended
  }
  exit(EXIT_BAD_INPUT);
}
