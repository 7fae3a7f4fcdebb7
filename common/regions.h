// Tells a profiler's or a simulator's library where the timed steps and their phases begin and end.
// docs/profilers.md is its manual.
#pragma once

#include "common/portable.h"

bool regions_are_heard(void);  // whether such a library is linked or preloaded

// These do nothing without one.
void region_begin(const char *name);
void region_end(const char *name);
