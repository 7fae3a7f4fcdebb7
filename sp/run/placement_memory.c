// Which ranks share a memory, and whether their arrays fit in it together.
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/team.h"
#include "common/text.h"
#include "sp/run/placement.h"

// By identity, since a scheduler may show every rank its own GPU as number 0.
static bool is_same_gpu(const Device *a, const Device *b) {
  return strcmp(a->gpu_id, b->gpu_id) == 0;
}

int placement_ranks_on_gpu(const Place *neighbours, const Place *own) {
  int ranks = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    ranks += is_same_gpu(&neighbours[n].device, &own->device);
  }
  return ranks;
}

void placement_require_memory(const Placement *placement, double host_bytes, double gpu_bytes) {
  const Place *here = &placement->own;
  struct {
    double host, gpu;
    Device device;
  } own = {host_bytes, gpu_bytes, here->device}, needed = {0},
    *all = team_gather_on_node(&own, sizeof own);
  for (int n = 0; n < team_size_on_node(); n++) {
    needed.host += all[n].host;
    if (is_same_gpu(&all[n].device, &here->device)) needed.gpu += all[n].gpu;
  }
  free(all);
  // CUDA's figure for such a GPU leaves out the page cache, which Linux gives up on demand.
  if (here->device.shares_host_memory) {
    needed.host += needed.gpu;
  } else if (needed.gpu > (double)here->device.free_memory) {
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
