// Which cores a run takes for its threads, where nobody has chosen for it.
#pragma once

#include "common/cpus.h"

// Whether the user or a tool has said where the threads go, or that they are to stay unbound.
bool binding_is_given(void);

// Chooses one CPU in each of `count` physical cores, and claims them until the process ends. They
// come from part `part` of `parts` of the allowed cores. Returns false if too few are unclaimed.
bool binding_claim(const CpuSet *allowed, int part, int parts, int count, int *cpus);
