#include "common/launcher.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"

// The variables that MPI's launchers set. One may run inside another, so the innermost come first.
static const struct {
  const char *rank, *size, *node_size;
  bool may_be_srun;
} families[] = {
    {.rank = "OMPI_COMM_WORLD_RANK", .size = "OMPI_COMM_WORLD_SIZE"},
    {.rank = "MV2_COMM_WORLD_RANK", .size = "MV2_COMM_WORLD_SIZE"},
    {.rank = "PMI_ID", .node_size = "MPI_LOCALNRANKS"},  // Hydra with -pmi-port
    {.rank = "MPT_MPI_RANK"},
    {.rank = "PMI_RANK", .size = "PMI_SIZE", .may_be_srun = true},
    {.rank = "PMIX_RANK", .may_be_srun = true},
    {.rank = "PALS_RANKID", .node_size = "PALS_LOCAL_SIZE", .may_be_srun = true},  // Cray EX
    {.rank = "ALPS_APP_PE", .may_be_srun = true},                                  // Cray XC
};

static const char *const local_ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                          "MV2_COMM_WORLD_LOCAL_RANK",
                                          "MPI_LOCALRANKID",
                                          "MPT_LRANK",
                                          "PMI_LOCAL_RANK",
                                          "PALS_LOCAL_RANKID",
                                          "FLUX_TASK_LOCAL_ID"};

static int number_in(const char *variable, int otherwise) {
  const char *text = variable ? getenv(variable) : NULL;
  return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static bool is_batch_script(pid_t process) {
  char path[48], words[PATH_MAX];
  snprintf(path, sizeof path, "/proc/%d/cmdline", (int)process);
  FILE *file = fopen(path, "r");
  if (!file) return false;
  const size_t length = fread(words, 1, sizeof words, file);
  fclose(file);
  static const char spooled_name[] = "/slurm_script";
  return memmem(words, length, spooled_name, sizeof spooled_name) != NULL;
}

static bool is_slurm_task(void) { return number_in("SLURM_TASK_PID", -1) == getpid(); }

// A step's variables reach all that is typed in the shell of `srun --pty`, and even the jobs that
// are submitted from there. Such commands run once, however many tasks the step has.
static bool only_inherits_a_step(void) {
  if (is_slurm_task() || number_in("SLURM_PROCID", 0) > 0) return false;
  const pid_t task = number_in("SLURM_TASK_PID", -1);
  if (is_batch_script(task)) return true;
  if (!getenv("SLURM_PTY_PORT")) return false;
  // The task with the terminal leads a session, and a further srun's tasks do not. An interactive
  // shell gives each command a process group of its own, and a wrapper script does not.
  const pid_t session = getsid(task);
  return session < 0 || (session == task && getpgrp() != task);
}

// These launchers set the same variables as srun, and may run inside one of its steps.
static bool has_inner_launcher(void) {
  const char *namespace = getenv("PMIX_NAMESPACE");
  return getenv("MPI_LOCALRANKID") || getenv("FLUX_TASK_LOCAL_ID") ||
         (namespace && strncmp(namespace, "slurm.", strlen("slurm.")) != 0);
}

static const Launcher no_launcher = {.local_rank = -1, .copies = 1, .hides_size = true};

static Launcher plain_srun(void) {
  if (!getenv("SLURM_STEP_NUM_TASKS") || only_inherits_a_step()) return no_launcher;
  return (Launcher){.rank = number_in("SLURM_PROCID", 0),
                    .local_rank = number_in("SLURM_LOCALID", -1),
                    .copies = number_in("SLURM_STEP_NUM_TASKS", 1)};
}

static Launcher of_family(int n) {
  const int rank = number_in(families[n].rank, 0);
  const bool is_srun = families[n].may_be_srun && getenv("SLURM_STEP_NUM_TASKS") &&
                       rank == number_in("SLURM_PROCID", -1) && !has_inner_launcher();
  if (is_srun && only_inherits_a_step()) return no_launcher;
  int size = number_in(families[n].size, is_srun ? number_in("SLURM_STEP_NUM_TASKS", 0) : 0);
  Launcher launcher = {.rank = rank,
                       .local_rank = is_srun ? number_in("SLURM_LOCALID", -1) : -1,
                       .copies = size ? size : number_in(families[n].node_size, 1),
                       .hides_size = !size,
                       .speaks_mpi = true,
                       .runs_a_script = is_srun && !is_slurm_task()};
  for (int k = COUNT_OF(local_ranks) - 1; k >= 0; k--) {
    launcher.local_rank = number_in(local_ranks[k], launcher.local_rank);
  }
  return launcher;
}

Launcher launcher_find(void) {
  int n = 0;
  while (n < COUNT_OF(families) && !getenv(families[n].rank)) n++;
  Launcher launcher = n < COUNT_OF(families) ? of_family(n) : plain_srun();
  const char *setting = getenv("SP_MPI");
  if (!setting || !*setting) return launcher;
  if (strcmp(setting, "1") == 0) {
    launcher.speaks_mpi = launcher.hides_size = true;
  } else if (strcmp(setting, "0") == 0) {
    launcher.speaks_mpi = launcher.hides_size = false;
    launcher.forbids_mpi = true;
  } else {
    fail(EXIT_BAD_INPUT, "SP_MPI: '%.80s' is not one of: 1, 0", setting);
  }
  return launcher;
}

void launcher_refuse(Launcher launcher, const char *advice) {
  if (launcher.copies <= 1) {
    fprintf(stderr, "sp: started as an MPI rank, but unconnected; %s\n", advice);
  } else if (launcher.rank == 0) {
    fprintf(stderr, "sp: started as %d%s unconnected copies; %s\n", launcher.copies,
            launcher.hides_size ? " or more" : "", advice);
  } else {
    sleep(1);  // a launcher kills the first copy as soon as any other has ended
  }
  exit(EXIT_BAD_INPUT);
}
