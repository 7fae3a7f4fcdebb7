// Whether a rank's threads get less than a physical core each.
#include "common/team.h"
#include "sp/run/placement.h"

static bool lies_within(const cpu_set_t *part, const cpu_set_t *whole) {
  cpu_set_t common;
  CPU_AND(&common, part, whole);
  return CPU_EQUAL(&common, part);
}

static bool is_crowded(const Place *neighbours, const cpu_set_t *cores) {
  int threads = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    if (lies_within(&neighbours[n].cores, cores)) threads += neighbours[n].threads;
  }
  return threads > CPU_COUNT(cores);
}

Crowding placement_crowding(const Place *neighbours, const Place *own) {
  cpu_set_t node_cores = {0};
  int threads_in_group = 0;
  for (int n = 0; n < team_size_on_node(); n++) {
    const Place *place = &neighbours[n];
    CPU_OR(&node_cores, &node_cores, &place->cores);
    if (place->quota.group == own->quota.group) threads_in_group += place->threads;
  }
  return (Crowding){
      .shares_cores = is_crowded(neighbours, &own->cores) || is_crowded(neighbours, &node_cores),
      .threads_over_quota = threads_in_group > own->quota.value ? threads_in_group : 0};
}

bool placement_shares_cores(const Placement *placement) {
  for (int rank = 0; rank < team_size(); rank++) {
    if (placement->places[rank].crowding.shares_cores) return true;
  }
  return false;
}

const Place *placement_over_quota(const Placement *placement) {
  const Place *worst = NULL;
  for (const Place *place = placement->places; place < placement->places + team_size(); place++) {
    if (!place->crowding.threads_over_quota) continue;
    if (!worst || place->quota.value < worst->quota.value) worst = place;
  }
  return worst;
}
