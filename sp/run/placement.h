// Where each rank runs: its back end, cores, threads and GPU, and whether its memory fits there.
#pragma once

#include "common/machine.h"
#include "sp/kernels/backend.h"
#include "sp/kernels/gpu_state.h"
#include "sp/run/options.h"

typedef struct {
  bool shares_cores, shares_cpus;  // physical and logical
  int threads_over_quota;  // all the threads under the rank's CPU quota, if they exceed it; or 0
} Crowding;

typedef struct {
  char host[72];
  int node, ranks_on_node;
  CpuSet cpus, cores;  // logical and physical
  int threads;
  bool is_bound;     // each thread stays on one core
  int numa_domains;  // that its CPUs lie in; 0 if unknown
  GroupLimit quota;
  Crowding crowding;  // with GPUs, only `shares_cpus`
  double load;        // the host's, before the run
  Device device;
  int ranks_on_gpu;
  GpuState gpu_state;
} Place;

typedef struct {
  Backend backend;
  char reason[TEXT_SIZE + 32];  // for this back end
  Place own;
  Place *places;    // Rank 0, which reports, has one for each rank. The others have only rank 0's.
  int gpu_sharing;  // the most ranks that share one GPU
  bool shares_cpus, shares_cores;  // whether any rank does; for rank 0 alone
} Placement;

static inline bool placement_is_on_gpu(const Placement *placement) {
  return !placement->backend.uses_host_memory;
}

typedef struct {
  double host, gpu;  // bytes
} MemoryNeed;

// Call this before MPI starts. Some transports, such as PSM2, keep using the GPU that is current
// then.
void placement_claim_gpu(int first_gpu);

// All ranks call these together. A dry run opens no device.
Placement placement_choose(const Options *options);
bool placement_has_memory(const Placement *placement, MemoryNeed need);
void placement_require_memory(const Placement *placement, MemoryNeed need);

// Tells rank 0 the state of this one's GPU.
void placement_share_gpu_state(Placement *placement, GpuState state);

// `neighbours` are the places of all ranks on this node, with this rank's own among them.
Crowding placement_crowding(const Place *neighbours, const Place *own);
int placement_ranks_on_gpu(const Place *neighbours, const Place *own);

// For rank 0 alone.
const Place *placement_over_quota(const Placement *placement);  // the tightest, or null
