// The counters of Linux's powercap.
#include "common/machine.h"

static int add_zone(EnergyZone *zones, int count, const char *folder, int package, bool is_dram) {
  zones[count] = (EnergyZone){.package = package,
                              .is_dram = is_dram,
                              .range_joules = 1e-6 * read_in(folder, "max_energy_range_uj", "")};
  snprintf(zones[count].folder, sizeof zones[count].folder, "%s", folder);
  return count + 1;
}

// Some kernels list a zone for each of an AMD package's dies, and all read the package's counter.
static bool dies_share_a_counter(void) {
  const Fact vendor = read_after("vendor_id", "/proc/cpuinfo");
  return strcmp(vendor.text, "AuthenticAMD") == 0 || strcmp(vendor.text, "HygonGenuine") == 0;
}

static bool has_package(const EnergyZone *zones, int count, int package) {
  for (int n = 0; n < count; n++) {
    if (zones[n].package == package) return true;
  }
  return false;
}

// AMD's packages are under intel-rapl too. A zone is named "package-0", or "package-0-die-1". The
// others would count energy twice: psys holds the packages, intel-rapl-mmio repeats them, and
// every subzone but dram is a part of its package.
int machine_energy_zones(EnergyZone zones[MOST_ENERGY_ZONES]) {
  enum { MOST_SUBZONES = 8 };
  int count = 0;
  for (int zone = 0; zone < MOST_ENERGY_ZONES / 2; zone++) {
    char folder[sizeof zones->folder];
    const int length = snprintf(folder, sizeof folder, "/sys/class/powercap/intel-rapl:%x", zone);
    const Fact name = read_after("\npackage-", "%s/name", folder);
    if (!*name.text) continue;
    const int package = (int)strtol(name.text, NULL, 10);
    if (has_package(zones, count, package) && dies_share_a_counter()) continue;
    count = add_zone(zones, count, folder, package, false);
    for (int subzone = 0; subzone < MOST_SUBZONES; subzone++) {
      snprintf(folder + length, sizeof folder - (size_t)length, ":%x", subzone);
      if (strcmp(read_after("", "%s/name", folder).text, "dram") != 0) continue;
      count = add_zone(zones, count, folder, package, true);
      break;
    }
  }
  return count;
}

double machine_zone_joules(const EnergyZone *zone) {
  return 1e-6 * read_in(zone->folder, "energy_uj", "");
}
