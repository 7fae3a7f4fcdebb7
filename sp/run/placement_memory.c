// Which ranks share a memory, and whether their arrays fit in it together.
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/simulation.h"
#include "common/team.h"
#include "common/text.h"
#include "sp/run/placement.h"

// Compares UUIDs and not indices, since a scheduler may show every rank its own GPU as number 0.
static bool is_same_gpu(const Device *a, const Device *b) {
  return strcmp(a->gpu_id, b->gpu_id) == 0;
}

int placement_ranks_on_gpu(const Place *neighbours, const Place *own) {
  int ranks = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    if (is_same_gpu(&neighbours[n].device, &own->device)) ranks++;
  }
  return ranks;
}

// Sums the needs of the ranks that share this rank's host memory, and of those that share its GPU.
static MemoryNeed needed_here(const Place *here, MemoryNeed need) {
  struct {
    MemoryNeed bytes;
    Device device;
  } own = {need, here->device}, *all = team_gather_on_node(&own, sizeof own);
  MemoryNeed needed = {0};
  for (int n = 0; n < team_size_on_node(); n++) {
    needed.host += all[n].bytes.host;
    if (is_same_gpu(&all[n].device, &here->device)) needed.gpu += all[n].bytes.gpu;
  }
  free(all);
  if (IS_SIMULATED) needed.host = team_sum(need.host);  // all nodes are this one machine
  // A GPU that shares the host's memory is checked against the host's free memory. CUDA's own
  // figure leaves out the page cache, which Linux gives up on demand.
  return here->device.shares_host_memory ? (MemoryNeed){needed.host + needed.gpu, 0} : needed;
}

bool placement_has_memory(const Placement *placement, MemoryNeed need) {
  const Place *here = &placement->own;
  const MemoryNeed needed = needed_here(here, need);
  const bool is_short =
      needed.gpu > (double)here->device.free_memory || needed.host > machine_free_memory();
  return !team_any(is_short);
}

void placement_require_memory(const Placement *placement, MemoryNeed need) {
  const Place *here = &placement->own;
  const MemoryNeed needed = needed_here(here, need);
  if (needed.gpu > (double)here->device.free_memory) {
    fail(EXIT_MACHINE,
         "this run needs %s of memory on GPU %d of %s, and %s is available; use more GPUs, or "
         "--backend cpu",
         bytes_text(needed.gpu).text, here->device.index, here->host,
         bytes_text((double)here->device.free_memory).text);
  }
  double available = machine_free_memory();
  if (needed.host > available) {
    fail(EXIT_MACHINE, "this run needs %s of memory on %s%s, and %s is available",
         bytes_text(needed.host).text, here->host,
         here->device.shares_host_memory ? ", whose GPU shares it" : "",
         bytes_text(available).text);
  }
  team_barrier();  // no rank allocates while another still measures
}
