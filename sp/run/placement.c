#include "sp/run/placement.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "common/binding.h"
#include "common/fail.h"
#include "common/launcher.h"
#include "common/simulation.h"
#include "common/team.h"
#include "common/text.h"
#include "common/threads.h"
#include "sp/build_info.h"

typedef struct {
  int count;
  char reason[TEXT_SIZE];
} Gpus;

void placement_claim_gpu(int first_gpu) {
  Launcher launcher = launcher_find();
  if (launcher.speaks_mpi && launcher.local_rank >= 0) cuda_claim(first_gpu + launcher.local_rank);
}

// A binary has the kernels of one platform, and plans for that one alone.
static void require_platform(BackendChoice choice) {
  if (choice == HIP_BACKEND && !*build_info.hipcc) {
    fail(EXIT_MACHINE, "--backend hip: this binary was built without HIP; rebuild it with HIP=1");
  }
  if (choice == CUDA_BACKEND && *build_info.hipcc) {
    fail(EXIT_MACHINE, "--backend cuda: this binary was built for HIP; rebuild it without HIP=1");
  }
}

// Rank 0 finds the first rank without a GPU, and says why it has none.
static bool all_have_gpus(const Gpus *own, char *why_not, size_t size) {
  Gpus *all = team_gather_to_first(own, sizeof *own);
  int lacking = 0;
  while (all && lacking < team_size() && all[lacking].count) lacking++;
  if (all && lacking < team_size()) {
    if (lacking) append(why_not, size, "rank %d: ", lacking);
    append(why_not, size, "%s", all[lacking].reason);
  }
  free(all);
  team_broadcast(&lacking, sizeof lacking);
  team_broadcast(why_not, size);
  return lacking == team_size();
}

// Returns the number of GPUs that this rank sees, or 0 if the team runs on CPUs.
static int choose_backend(Placement *placement, const Options *options) {
  const bool insists = options->backend == CUDA_BACKEND || options->backend == HIP_BACKEND;
  require_platform(options->backend);
  Gpus own = {0};
  if (options->backend != CPU_BACKEND) own.count = cuda_count(own.reason);
  if (insists && options->action == RUN && !own.count) {
    fail(EXIT_MACHINE, "--backend %s: %s", cuda_backend.name, own.reason);
  }
  if (options->action == RUN && options->device >= own.count) {
    if (!own.count) fail(EXIT_MACHINE, "--device %d: %s", options->device, own.reason);
    fail(EXIT_MACHINE, "--device %d: the last GPU that this process sees is number %d",
         options->device, own.count - 1);
  }
  bool uses_gpus = insists;
  if (options->backend == AUTO_BACKEND) {
    char why_not[sizeof placement->reason] = "";
    uses_gpus = all_have_gpus(&own, why_not, sizeof why_not);
    append(placement->reason, sizeof placement->reason, "auto: %s",
           uses_gpus ? "found a GPU" : why_not);
  } else {
    append(placement->reason, sizeof placement->reason, "requested");
  }
  placement->backend = uses_gpus ? cuda_backend : cpu_backend;
  return own.count;
}

// Each core is divided equally among the ranks that may run on it.
static int fair_threads(const Place *neighbours, const Place *own) {
  if (!cpus_count(&own->cores)) return max_int(omp_get_num_procs() / own->ranks_on_node, 1);
  double share = 0;
  for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
    if (!cpus_have(&own->cores, cpu)) continue;
    int sharers = 0;
    for (int n = 0; n < own->ranks_on_node; n++) {
      if (cpus_have(&neighbours[n].cores, cpu)) sharers++;
    }
    share += 1. / sharers;
  }
  return max_int((int)(share + 1e-6), 1);
}

static void start_threads(Place *own, bool works_on_cpu, bool binds) {
  own->cores = threads_usual_cpus(&own->cpus);
  Place *neighbours = team_gather_on_node(own, sizeof *own);
  const char *requested = getenv("OMP_NUM_THREADS");
  omp_set_dynamic(0);
  if (!works_on_cpu) {
    omp_set_num_threads(1);
  } else if (!requested || !*requested) {
    omp_set_num_threads(fair_threads(neighbours, own));
  }
  if (threads_wanted() > 1 && !team_allows_threads()) {
    fail(EXIT_MACHINE, "%s does not provide MPI_THREAD_FUNNELED, so set OMP_NUM_THREADS=1",
         team_library());
  }
  int before = 0, sharers = 0;
  for (int n = 0; n < own->ranks_on_node; n++) {
    if (!cpus_equal(&neighbours[n].cpus, &own->cpus)) continue;
    sharers++;
    if (n < team_rank_on_node()) before++;
  }
  free(neighbours);
  const Threads threads = threads_start(before, sharers, binds);
  own->threads = threads.count;
  own->cpus = threads.cpus;
  own->is_bound = threads.is_bound;
}

// The thread that drives a GPU starts its kernels sooner, and stages its messages faster, from the
// CPUs that the GPU is attached to.
static void move_near_gpu(Place *own) {
  CpuSet near = machine_cpus_near(own->device.pci_address);
  near = cpus_in_both(&near, &own->cpus);
  if (binding_is_given() || !cpus_count(&near)) return;
  cpus_bind_thread(&near);
  own->cpus = cpus_of_thread();
}

static void note_sharing(Place *own, Backend *backend, bool works_on_cpu) {
  Place *neighbours = team_gather_on_node(own, sizeof *own);
  own->crowding = placement_crowding(neighbours, own);
  int threads = 0;
  for (int n = 0; n < own->ranks_on_node; n++) threads += neighbours[n].threads;
  if (works_on_cpu) {
    backend->cache_share = machine_cache_share(cpus_first(&own->cpus), threads, INFINITY);
  }
  const double near_cache = works_on_cpu ? machine_cache_share(cpus_first(&own->cpus), threads, 2)
                                         : (double)own->device.l2_cache;
  if (near_cache > 0) backend->block_cache = near_cache;
  if (!works_on_cpu) {
    own->crowding = (Crowding){.shares_cpus = own->crowding.shares_cpus};
    own->ranks_on_gpu = placement_ranks_on_gpu(neighbours, own);
  }
  free(neighbours);
}

static void collect_places(Placement *placement) {
  placement->places = team_gather_to_first(&placement->own, sizeof(Place));
  if (placement->places) {
    for (int rank = 0; rank < team_size(); rank++) {
      const Place *place = &placement->places[rank];
      placement->gpu_sharing = max_int(placement->gpu_sharing, place->ranks_on_gpu);
      placement->shares_cpus |= place->crowding.shares_cpus;
      placement->shares_cores |= place->crowding.shares_cores;
    }
  } else {
    placement->places = allocate_or_fail(1, sizeof(Place));
  }
  team_broadcast(placement->places, sizeof(Place));
  team_broadcast(&placement->gpu_sharing, sizeof placement->gpu_sharing);
}

Placement placement_choose(const Options *options) {
  Placement placement = {.own = {.node = team_node(),
                                 .ranks_on_node = team_size_on_node(),
                                 .cpus = threads_allowed_cpus(),
                                 .quota = machine_cpu_quota(),
                                 .load = machine_load()}};
  Place *own = &placement.own;
  machine_host(own->host, sizeof own->host);
  const int gpus = choose_backend(&placement, options);
  const bool works_on_cpu = !placement_is_on_gpu(&placement);
  start_threads(own, works_on_cpu, works_on_cpu && options->action == RUN && !IS_SIMULATED);
  if (works_on_cpu) {
    placement.backend =
        cpu_open(options->isa < 0 ? NULL : cpu_isa_name(options->isa), &own->device);
  } else if (options->action == RUN && gpus) {
    placement.backend =
        cuda_open((max_int(options->device, 0) + team_rank_on_node()) % gpus, &own->device);
    move_near_gpu(own);
  }
  own->cores = machine_cores(&own->cpus);
  own->numa_domains = machine_domains_of(&own->cpus);
  note_sharing(own, &placement.backend, works_on_cpu);
  collect_places(&placement);
  return placement;
}

void placement_share_gpu_state(Placement *placement, GpuState state) {
  GpuState *all = team_gather_to_first(&state, sizeof state);
  if (!all) return;
  for (int rank = 0; rank < team_size(); rank++) {
    placement->places[rank].gpu_state = all[rank];
  }
  free(all);
}
