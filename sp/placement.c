#include "sp/placement.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/team.h"
#include "common/text.h"

typedef struct {
  int count;
  char reason[TEXT_SIZE];
} Gpus;

// Returns the number of GPUs that this rank sees, or 0 if the team runs on CPUs.
static int choose_backend(Placement *placement, const Options *options) {
  Gpus own = {0};
  if (options->backend != CPU_BACKEND) own.count = cuda_count(own.reason);
  if (options->backend == CUDA_BACKEND && options->action == RUN && !own.count) {
    fail(EXIT_MACHINE, "--backend cuda: %s", own.reason);
  }
  Gpus *all = team_gather(&own, sizeof own);
  int lacking = 0;
  while (lacking < team_size() && all[lacking].count) lacking++;
  bool is_auto = options->backend == AUTO_BACKEND, all_have_one = lacking == team_size();
  placement->backend =
      (is_auto ? all_have_one : options->backend == CUDA_BACKEND) ? cuda_backend : cpu_backend;
  char *reason = placement->reason;
  append(reason, sizeof placement->reason, "%s", is_auto ? "auto: " : "requested");
  if (is_auto && !all_have_one && lacking) {
    append(reason, sizeof placement->reason, "rank %d: ", lacking);
  }
  if (is_auto) {
    append(reason, sizeof placement->reason, "%s",
           all_have_one ? "found a GPU" : all[lacking].reason);
  }
  free(all);
  return own.count;
}

// Each CPU is divided equally among the ranks that may run on it.
static int fair_threads(const Place *places, const Place *own) {
  double share = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &own->cpus)) continue;
    int sharers = 0;
    for (int rank = 0; rank < team_size(); rank++) {
      sharers += places[rank].node == own->node && CPU_ISSET(cpu, &places[rank].cpus);
    }
    share += 1. / sharers;
  }
  return max_int((int)(share + 1e-6), 1);
}

static int start_threads(const Place *places, const Place *own) {
  const char *requested = getenv("OMP_NUM_THREADS");
  omp_set_dynamic(0);
  if (!requested || !*requested) omp_set_num_threads(fair_threads(places, own));
  int threads = 1;
#pragma omp parallel
#pragma omp single
  threads = omp_get_num_threads();
  return threads;
}

static int rank_on_node(const Place *places) {
  int before = 0;
  for (int rank = 0; rank < team_rank(); rank++) before += places[rank].node == team_node();
  return before;
}

Placement placement_choose(const Options *options) {
  Placement placement = {0};
  int gpus = choose_backend(&placement, options);
  Place own = {.node = team_node(), .cpus = machine_cpus(), .threads = 1};
  machine_host(own.host, sizeof own.host);
  Place *places = team_gather(&own, sizeof own);
  if (placement.backend.uses_host_memory) {
    own.threads = start_threads(places, &own);
    placement.backend = cpu_open(options->isa < 0 ? NULL : cpu_isa_name(options->isa), &own.device);
  } else if (options->action == RUN && gpus) {
    placement.backend = cuda_open(rank_on_node(places) % gpus, &own.device);
  }
  free(places);
  placement.places = team_gather(&own, sizeof own);
  return placement;
}

// By identity, since a scheduler may show every rank its own GPU as number 0.
static bool share_gpu(const Place *a, const Place *b) {
  return a->node == b->node && strcmp(a->device.gpu_id, b->device.gpu_id) == 0;
}

int placement_gpu_sharing(const Placement *placement) {
  int most = 0;
  for (int a = 0; a < team_size(); a++) {
    int sharers = 0;
    for (int b = a; b < team_size(); b++) {
      sharers += share_gpu(&placement->places[a], &placement->places[b]);
    }
    most = max_int(most, sharers);
  }
  return most;
}

void placement_require_memory(const Placement *placement, double host_bytes, double gpu_bytes) {
  struct {
    double host, gpu;
  } own = {host_bytes, gpu_bytes}, needed = {0, 0}, *all = team_gather(&own, sizeof own);
  const Place *here = &placement->places[team_rank()];
  for (int rank = 0; rank < team_size(); rank++) {
    if (placement->places[rank].node == here->node) needed.host += all[rank].host;
    if (share_gpu(&placement->places[rank], here)) needed.gpu += all[rank].gpu;
  }
  free(all);
  if (needed.gpu > (double)here->device.free_memory) {
    fail(EXIT_MACHINE, "this run needs %s of memory on GPU %d of %s, and %s is available",
         bytes_text(needed.gpu).text, here->device.index, here->host,
         bytes_text((double)here->device.free_memory).text);
  }
  double available = machine_free_memory();
  if (needed.host > available) {
    fail(EXIT_MACHINE, "this run needs %s of memory on %s, and %s is available",
         bytes_text(needed.host).text, here->host, bytes_text(available).text);
  }
  team_barrier();  // no rank allocates while another still measures
}
