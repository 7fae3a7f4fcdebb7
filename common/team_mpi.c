// The team of a build with MPI.
//
// Outside the time steps, every collective call begins with a roll call: an allreduce that says
// whether any rank has failed. A failing rank joins it too. So all ranks learn of a failure, one
// prints it, and all exit with its status. If the others do not join, because they wait for a
// message inside a step, the failing rank aborts them. Simulated ranks need no roll call, since
// they share one process, which a failing rank ends.
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "common/clock.h"
#include "common/exit_guard.h"
#include "common/fail.h"
#include "common/launcher.h"
#include "common/simulation.h"
#include "common/team.h"

#if defined(SMPI_H) && !defined(SIMULATED)
#error "build for SimGrid with SIMULATED=1, which reads the simulated clock and marks the results"
#endif

enum { ROLL_CALL_SECONDS = 5, NOBODY = INT_MAX };

// Longer messages go in parts, so that even their bytes fit MPI's int. Tests set a small limit.
#ifndef LONGEST_MESSAGE
#define LONGEST_MESSAGE ((size_t)1 << 27)
#endif

static struct {
  bool is_launched, has_mpi, allows_threads;
  int rank, size, node, rank_on_node, size_on_node;
  MPI_Comm roll, on_node;
  MPI_Request *requests;
  int pending;
} team = {.allows_threads = true, .size = 1, .size_on_node = 1};

// SMPI's exit ends one rank alone, and its MPI_Abort loses the status.
static _Noreturn void end_simulation(int status, const char *message) {
  fflush(stdout);
  if (team.rank == 0) fprintf(stderr, "sp: %s\n", message);
  if (team.rank != 0) fprintf(stderr, "sp: rank %d: %s\n", team.rank, message);
  _exit(status);
}

// After a deadlock, SimGrid would exit with 0.
static void require_finished_simulation(void) {
  if (team.has_mpi) end_simulation(EXIT_MACHINE, "the simulation stopped before the run ended");
}

static void check_simulation(void) {
  if (team.node != team.rank) {
    fail(EXIT_BAD_INPUT, "the simulated platform has fewer than %d nodes", team.size);
  }
  if (team.rank == 0) atexit(require_finished_simulation);
}

static _Noreturn void abort_all(int status, const char *message) {
  if (IS_SIMULATED) end_simulation(status, message);
  fprintf(stderr, "sp: rank %d: %s\n", team.rank, message);
  MPI_Abort(MPI_COMM_WORLD, status);
  exit(status);
}

// Communicators inherit this handler, so it checks every MPI call.
static void on_error(MPI_Comm *communicator, int *code, ...) {
  (void)communicator;
  char message[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(*code, message, &length);
  abort_all(EXIT_MACHINE, message);
}

void team_start(bool only_plans) {
  if (IS_SIMULATED && !simulated_network()) {
    fail(EXIT_BAD_INPUT, "this binary is for a simulated cluster; start it with sys/simulate.sh");
  }
  Launcher launcher = launcher_find();
  if (!launcher.speaks_mpi) {
    if (launcher_started_several(launcher)) {
      launcher_refuse(launcher, launcher.forbids_mpi
                                    ? "SP_MPI=0 keeps MPI from starting, so unset it"
                                    : "use srun --mpi=pmix, or mpirun, or set SP_MPI=1");
    }
    return;
  }
  team.is_launched = true;
  // A task of a Slurm step can start MPI only once. A second try cancels the step.
  if (launcher_started_one(launcher) && (only_plans || launcher.runs_a_script)) return;
  int provided;
  exit_guard_begin(
      "sp: MPI could not start; use the launcher of the MPI that this binary was built with, or "
      "set SP_MPI=0 to run one process without MPI\n");
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  exit_guard_end();
  team.allows_threads = provided >= MPI_THREAD_FUNNELED;
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &team.size);
  if (team.size == 1 && launcher_started_several(launcher)) {
    launcher_refuse(launcher, "use the launcher of the MPI that this binary was built with");
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &team.roll);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &team.on_node);
  MPI_Comm_rank(team.on_node, &team.rank_on_node);
  MPI_Comm_size(team.on_node, &team.size_on_node);
  MPI_Allreduce(&team.rank, &team.node, 1, MPI_INT, MPI_MIN, team.on_node);
  team.has_mpi = true;
  if (IS_SIMULATED) check_simulation();
}

// Returns only if no rank has failed. A rank that has not failed passes a null `message`.
static void roll_call(int status, const char *message) {
  struct {
    int rank, status;
  } own = {message ? team.rank : NOBODY, status}, first_failure;
  MPI_Request request;
  MPI_Iallreduce(&own, &first_failure, 1, MPI_2INT, MPI_MINLOC, team.roll, &request);
  double deadline = clock_seconds() + ROLL_CALL_SECONDS;
  for (int is_complete = 0; message && !is_complete; usleep(1000)) {
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    if (!is_complete && clock_seconds() > deadline) abort_all(status, message);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (first_failure.rank == NOBODY) return;
  if (first_failure.rank == team.rank && team.rank == 0) fprintf(stderr, "sp: %s\n", message);
  if (first_failure.rank == team.rank && team.rank != 0) {
    fprintf(stderr, "sp: rank %d: %s\n", team.rank, message);
  }
  MPI_Finalize();
  exit(first_failure.status);
}

void team_fail(int status, const char *message) {
  if (IS_SIMULATED) end_simulation(status, message);
  if (team.has_mpi) roll_call(status, message);
  fprintf(stderr, "sp: %s\n", message);
  exit(status);
}

void team_barrier(void) {
  if (!team.has_mpi) return;
  if (IS_SIMULATED) {
    MPI_Barrier(team.roll);  // in SMPI's non-blocking collectives, every rank talks to every other
  } else {
    roll_call(0, NULL);
  }
}

void team_stop(void) {
  team_barrier();
  if (team.has_mpi) MPI_Finalize();
  team.has_mpi = false;
}

bool team_is_launched(void) { return team.is_launched; }
bool team_allows_threads(void) { return team.allows_threads; }
int team_rank(void) { return team.rank; }
int team_size(void) { return team.size; }
int team_node(void) { return team.node; }
int team_rank_on_node(void) { return team.rank_on_node; }
int team_size_on_node(void) { return team.size_on_node; }

const char *team_library(void) {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(version, &length);  // allowed before MPI_Init
  version[strcspn(version, ",\n")] = '\0';
  for (char *tab = strchr(version, '\t'); tab; tab = strchr(tab, '\t')) *tab = ' ';
  return version;
}

bool team_denies_gpu_buffers(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || (defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40002300)
  return team.has_mpi && !MPIX_Query_cuda_support();
#else
  return false;
#endif
}

void team_broadcast(void *data, size_t bytes) {
  team_barrier();
  if (team.has_mpi) MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void *gather_among(MPI_Comm ranks, int count, const void *own, size_t bytes_each) {
  void *all = allocate_or_fail((size_t)count, bytes_each);
  if (!team.has_mpi) return memcpy(all, own, bytes_each);
  team_barrier();
  MPI_Allgather(own, (int)bytes_each, MPI_BYTE, all, (int)bytes_each, MPI_BYTE, ranks);
  return all;
}

void *team_gather(const void *own, size_t bytes_each) {
  return gather_among(MPI_COMM_WORLD, team.size, own, bytes_each);
}

void *team_gather_on_node(const void *own, size_t bytes_each) {
  return gather_among(team.on_node, team_size_on_node(), own, bytes_each);
}

void *team_gather_to_first(const void *own, size_t bytes_each) {
  if (!team.has_mpi) return team_gather(own, bytes_each);
  void *all = team.rank == 0 ? allocate_or_fail((size_t)team.size, bytes_each) : NULL;
  team_barrier();
  MPI_Gather(own, (int)bytes_each, MPI_BYTE, all, (int)bytes_each, MPI_BYTE, 0, MPI_COMM_WORLD);
  return all;
}

static void post(Message message) {
  MPI_Datatype type = BY_PRECISION(MPI_DOUBLE, MPI_FLOAT);
  for (size_t start = 0; start < message.numbers; start += LONGEST_MESSAGE) {
    size_t left = message.numbers - start;
    int count = (int)(left < LONGEST_MESSAGE ? left : LONGEST_MESSAGE);
    MPI_Request *request = &team.requests[team.pending++];
    if (message.is_sent) {
      MPI_Isend(message.data + start, count, type, message.rank, 0, MPI_COMM_WORLD, request);
    } else {
      MPI_Irecv(message.data + start, count, type, message.rank, 0, MPI_COMM_WORLD, request);
    }
  }
}

void team_start_messages(const Message *group, int count) {
  size_t parts = 0;
  for (int n = 0; n < count; n++) parts += group[n].numbers / LONGEST_MESSAGE + 1;
  team.requests = allocate_or_fail(parts, sizeof(MPI_Request));
  for (int n = 0; n < count; n++) post(group[n]);
}

void team_finish_messages(void) {
  MPI_Status *statuses = allocate_or_fail((size_t)team.pending, sizeof *statuses);
  MPI_Waitall(team.pending, team.requests, statuses);  // GCC misreads MPICH's MPI_STATUSES_IGNORE
  free(statuses);
  free(team.requests);
  team.pending = 0;
}
