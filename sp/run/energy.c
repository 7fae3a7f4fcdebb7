// The first rank on each node reads the node's CPU packages, and the first rank on each GPU reads
// that GPU. A sum with a part missing would be too low, so an unknown part is NaN, and makes the
// whole sum NaN. Only a whole kind of counter may be left out, and the scope then says so.
#include "sp/run/energy.h"

#include <math.h>
#include <string.h>

#include "common/fail.h"
#include "common/machine.h"
#include "common/simulation.h"
#include "common/text.h"
#include "sp/kernels/gpu_state.h"
#include "sp/run/stopwatch.h"

// A package's counter moves about once a millisecond, and a GPU's as seldom as ten times a second.
static const double LEAST_CPU_SECONDS = 0.1, LEAST_GPU_SECONDS = 2;
// A counter usually wraps around at 65 kJ or more, which takes over a minute even at this power.
static const double MOST_ZONE_WATTS = 1000, SECONDS_BETWEEN_READINGS = 5;

struct Meter {
  bool is_on, reads_gpu;
  double least_seconds;
  int zone_count;
  EnergyZone zones[MOST_ENERGY_ZONES];
  double readings[MOST_ENERGY_ZONES], joules[MOST_ENERGY_ZONES], read_at;
  double gpu_at_start;
};

static bool is_first_on_gpu(const Device *device) {
  Device *neighbours = team_gather_on_node(device, sizeof *device);
  int first = 0;
  while (strcmp(neighbours[first].gpu_id, device->gpu_id) != 0) first++;
  free(neighbours);
  return *device->gpu_id && first == team_rank_on_node();
}

typedef struct {
  int packages, dies, drams;
  bool has_readable, has_unreadable;  // of the packages
  char unreadable[sizeof((EnergyScope *)0)->unreadable];
} Census;

// Also takes the DRAM that cannot be read out of the meter.
static Census take_census(Meter *meter, const EnergyZone *zones, int count) {
  Census census = {0};
  for (const EnergyZone *zone = zones; zone < zones + count; zone++) {
    const bool is_readable = isfinite(machine_zone_joules(zone) + zone->range_joules);
    if (!is_readable && !*census.unreadable) {
      append(census.unreadable, sizeof census.unreadable, "%s/%s", zone->folder,
             isfinite(zone->range_joules) ? "energy_uj" : "max_energy_range_uj");
    }
    if (is_readable) meter->zones[meter->zone_count++] = *zone;
    if (zone->is_dram) {
      census.drams += is_readable;
      continue;
    }
    const EnergyZone *first = zones;
    while (first->package != zone->package) first++;
    census.packages += first == zone;
    census.dies++;
    census.has_readable |= is_readable;
    census.has_unreadable |= !is_readable;
  }
  return census;
}

static void name_unreadable(const Census *own, EnergyScope *scope) {
  Census *all = team_gather_to_first(own, sizeof *own);
  for (int rank = 0; all && rank < team_size() && !*scope->unreadable; rank++) {
    memcpy(scope->unreadable, all[rank].unreadable, sizeof scope->unreadable);
  }
  free(all);
}

static int team_count(int own) { return (int)team_sum(own); }

static void describe_packages(Census own, char *text, size_t size) {
  const int packages = team_count(own.packages), drams = team_count(own.drams);
  const bool has_all_dram = drams == team_count(own.dies);
  append(text, size, "%d CPU package%s", packages, plural(packages));
  if (!drams) return;
  append(text, size, " with %s%s DRAM", has_all_dram ? "" : "some of ",
         packages == 1 ? "its" : "their");
}

Meter *meter_open(const Device *device, EnergyScope *scope) {
  Meter *meter = allocate_or_fail(1, sizeof *meter);
  if (IS_SIMULATED) return meter;
  const bool reads_node = team_rank_on_node() == 0;
  EnergyZone zones[MOST_ENERGY_ZONES];
  meter->reads_gpu = is_first_on_gpu(device);
  Census own = take_census(meter, zones, reads_node ? machine_energy_zones(zones) : 0);
  const int gpus = team_count(meter->reads_gpu ? 1 : 0);
  // Most sites let only root read the packages. A run on GPUs is then measured without them.
  const bool counts_packages = !gpus || team_any(own.has_readable);
  const bool lacks_package = reads_node && (own.has_unreadable || !own.has_readable);
  const bool lacks_gpu = meter->reads_gpu && isnan(gpu_joules());
  if (lacks_gpu) strcpy(own.unreadable, "the GPU's counter in NVML");
  name_unreadable(&own, scope);
  meter->is_on = !team_any((counts_packages && lacks_package) || lacks_gpu);
  if (!meter->is_on || !counts_packages) meter->zone_count = 0;
  if (!meter->is_on) return meter;
  scope->least_seconds = meter->least_seconds = gpus ? LEAST_GPU_SECONDS : LEAST_CPU_SECONDS;
  if (counts_packages) describe_packages(own, scope->text, sizeof scope->text);
  if (gpus) {
    append(scope->text, sizeof scope->text, "%s%d GPU%s", counts_packages ? ", and " : "", gpus,
           plural(gpus));
  }
  return meter;
}

static void read_zones(Meter *meter) {
  const double now = clock_seconds();
  for (int n = 0; n < meter->zone_count; n++) {
    const double range = meter->zones[n].range_joules;
    const double reading = machine_zone_joules(&meter->zones[n]);
    const double rise = reading - meter->readings[n] + (reading < meter->readings[n] ? range : 0);
    // After a long gap, a wrap may have gone unseen. An impossibly large rise means that the
    // counter was reset.
    const double most = MOST_ZONE_WATTS * fmax(now - meter->read_at, SECONDS_BETWEEN_READINGS);
    meter->joules[n] += most < range && rise >= 0 && rise <= most ? rise : NAN;
    meter->readings[n] = reading;
  }
  meter->read_at = now;
}

void meter_start(Meter *meter, const Solver *solver) {
  if (!meter->is_on) return;
  start_together(solver);  // or the wait for the last rank would count
  if (meter->reads_gpu) meter->gpu_at_start = gpu_joules();
  read_zones(meter);
  memset(meter->joules, 0, sizeof meter->joules);
}

void meter_follow(Meter *meter) {
  if (!meter->zone_count) return;
  if (clock_seconds() - meter->read_at >= SECONDS_BETWEEN_READINGS) read_zones(meter);
}

static double if_risen(double joules) { return joules > 0 ? joules : NAN; }

double meter_stop(Meter *meter, double seconds) {
  if (!meter->is_on || seconds < meter->least_seconds) return NAN;
  read_zones(meter);
  double joules = meter->reads_gpu ? if_risen(gpu_joules() - meter->gpu_at_start) : 0;
  for (int n = 0; n < meter->zone_count; n++) joules += if_risen(meter->joules[n]);
  return team_sum(joules);
}
