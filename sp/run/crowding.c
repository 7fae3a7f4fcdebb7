// Whether a rank's threads get less than a core each.
#include "common/team.h"
#include "sp/run/placement.h"

typedef const CpuSet *Processors(const Place *place);

static const CpuSet *physical(const Place *place) { return &place->cores; }
static const CpuSet *logical(const Place *place) { return &place->cpus; }

static bool is_crowded(const Place *neighbours, Processors *of, const CpuSet *set) {
  int threads = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    const CpuSet within = cpus_in_both(of(&neighbours[n]), set);
    if (cpus_equal(&within, of(&neighbours[n]))) threads += neighbours[n].threads;
  }
  return cpus_count(set) && threads > cpus_count(set);
}

static bool must_share(const Place *neighbours, Processors *of, const Place *own) {
  CpuSet node = {0};
  for (int n = 0; n < team_size_on_node(); n++) cpus_add_all(&node, of(&neighbours[n]));
  return is_crowded(neighbours, of, of(own)) || is_crowded(neighbours, of, &node);
}

Crowding placement_crowding(const Place *neighbours, const Place *own) {
  int threads_in_group = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    if (neighbours[n].quota.group == own->quota.group) threads_in_group += neighbours[n].threads;
  }
  return (Crowding){
      .shares_cores = must_share(neighbours, physical, own),
      .shares_cpus = must_share(neighbours, logical, own),
      .threads_over_quota = threads_in_group > own->quota.value ? threads_in_group : 0};
}

const Place *placement_over_quota(const Placement *placement) {
  const Place *worst = NULL;
  for (const Place *place = placement->places; place < placement->places + team_size(); place++) {
    if (!place->crowding.threads_over_quota) continue;
    if (!worst || place->quota.value < worst->quota.value) worst = place;
  }
  return worst;
}
