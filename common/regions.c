#include "common/regions.h"

// They are null unless a library defines them.
__attribute__((weak)) void sp_region_begin(const char *name);
__attribute__((weak)) void sp_region_end(const char *name);

bool regions_are_heard(void) { return sp_region_begin || sp_region_end; }

void region_begin(const char *name) {
  if (sp_region_begin) sp_region_begin(name);
}

void region_end(const char *name) {
  if (sp_region_end) sp_region_end(name);
}
