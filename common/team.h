// The ranks of a run: the only interface to MPI. Without a launcher the team is this process
// alone, and MPI is never started.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "common/portable.h"

C_LINKAGE void team_start(bool only_plans);
C_LINKAGE void team_stop(void);

// Ends every rank with `status`, and prints `message` once however many ranks fail together.
C_LINKAGE void team_fail(int status, const char *message) __attribute__((noreturn));

C_LINKAGE bool team_is_launched(void);
C_LINKAGE bool team_allows_threads(void);
C_LINKAGE int team_rank(void);
C_LINKAGE int team_size(void);
C_LINKAGE int team_node(void);  // the lowest rank that shares this one's memory
C_LINKAGE int team_rank_on_node(void);
C_LINKAGE int team_size_on_node(void);

C_LINKAGE const char *team_library(void);  // null in a build without MPI

// Whether MPI says that it cannot take GPU memory. A claim that it can is not reliable: Open MPI 4
// answers by how it was built, even with the support turned off.
C_LINKAGE bool team_denies_gpu_buffers(void);

// All ranks call these together. A rank that has failed ends the others here.
C_LINKAGE void team_barrier(void);
C_LINKAGE void team_broadcast(void *data, size_t bytes);  // from rank 0
C_LINKAGE void *team_gather(const void *own,
                            size_t bytes_each);  // to all, in rank order; free() it

// These gather larger data, where a node could not hold the whole result once for each of its
// ranks.
C_LINKAGE void *team_gather_to_first(const void *own, size_t bytes_each);  // null on other ranks
C_LINKAGE void *team_gather_on_node(const void *own, size_t bytes_each);   // from this node's ranks

static inline double team_sum(double own) {
  double *all = (double *)team_gather(&own, sizeof own), sum = 0;
  for (int rank = 0; rank < team_size(); rank++) sum += all[rank];
  free(all);
  return sum;
}

static inline double team_max(double own) {
  double *all = (double *)team_gather(&own, sizeof own);
  for (int rank = 0; rank < team_size(); rank++) own = fmax(own, all[rank]);
  free(all);
  return own;
}

static inline bool team_any(bool own) { return team_sum(own ? 1 : 0) > 0; }

typedef struct {
  int rank;  // at the other end
  bool is_sent;
  number *data;
  size_t numbers;
} Message;

// Only one group of messages may be under way at a time. The sends from one rank to another match
// that rank's receives in order.
C_LINKAGE void team_start_messages(const Message *group, int count);
C_LINKAGE void team_finish_messages(void);
