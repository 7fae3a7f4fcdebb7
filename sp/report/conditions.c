// What a reader must know before trusting the time.
#include <stdio.h>
#include <string.h>

#include "common/regions.h"
#include "common/simulation.h"
#include "common/team.h"
#include "sp/build_info.h"
#include "sp/report/report.h"

static bool has_flag(const char *flags, const char *flag) {
  for (const char *at = strstr(flags, flag); at; at = strstr(at + 1, flag)) {
    char after = at[strlen(flag)];
    if ((at == flags || at[-1] == ' ') && (!after || after == ' ')) return true;
  }
  return false;
}

bool build_is_optimised(void) {
  bool is_optimised = !has_flag(build_info.nvcc_flags, "-G") &&
                      !has_flag(build_info.nvcc_flags, "--device-debug") &&
                      !has_flag(build_info.hipcc_flags, "-O0");
#ifndef __OPTIMIZE__
  is_optimised = false;
#endif
  return is_optimised;
}

static void note_binding(const Placement *placement) {
  bool are_bound = true;
  int domains = 0;
  for (const Place *place = placement->places; place < placement->places + team_size(); place++) {
    are_bound &= place->is_bound || !cpus_count(&place->cpus);
    domains = max_int(domains, place->numa_domains);
  }
  if (!are_bound) {
    puts(" NOTE: threads are not bound to cores, by a setting or for lack of free ones");
  }
  if (domains > 1) {
    printf(" NOTE: a rank spans %d NUMA domains; a rank for each would keep memory local\n",
           domains);
  }
}

static void warn_of_threads(const Placement *placement) {
  int fewest = placement->places[0].threads, most = fewest;
  for (int rank = 1; rank < team_size(); rank++) {
    fewest = min_int(fewest, placement->places[rank].threads);
    most = max_int(most, placement->places[rank].threads);
  }
  if (fewest < most) printf(" WARNING: uneven ranks, of %d to %d threads a rank\n", fewest, most);
  if (placement->shares_cores) puts(" NOTE: threads share physical cores");
  if (!IS_SIMULATED) note_binding(placement);
  const Place *place = placement_over_quota(placement);
  if (place) {
    printf(" WARNING: a control group on %s has a CPU quota of %g, and runs %d thread%s\n",
           place->host, place->quota.value, place->crowding.threads_over_quota,
           plural(place->crowding.threads_over_quota));
  }
}

void report_warnings(const Run *run) {
  if (!placement_is_on_gpu(&run->placement)) {
    warn_of_threads(&run->placement);
  } else {
    int sharing = run->placement.gpu_sharing;
    if (sharing > 1) printf(" WARNING: up to %d ranks share one GPU\n", sharing);
  }
  report_disclaimers(run);
}

void report_disclaimers(const Run *run) {
  if (IS_SIMULATED) {
    printf(" WARNING: no time or rate here was measured. SIMULATED network: %s\n",
           simulated_network());
  }
  if (run->placement.places[0].device.is_emulated) {
    puts(" WARNING: EMULATED on the CPU. No GPU ran this, and its times and rates mean nothing");
  }
  if (IS_SINGLE) {
    puts(" WARNING: single precision, so this is no NPB result and is never verified as one");
  }
  if (regions_are_heard()) {
    puts(" NOTE: a library is told of each region, and its calls around the phases are timed too");
  }
  if (!build_is_optimised()) {
    puts(" WARNING: this build is not optimised (-O0, or nvcc's -G), so it is many times slower");
  }
}

void report_contention(const Run *run) {
  const double share = run_contention(run);
  if (share > 0) {
    printf(" WARNING: other work took the cores; a thread waited for one for %.0f%% of the time\n",
           100 * share);
  }
}
