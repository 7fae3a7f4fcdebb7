// The CPU's fused kernels, as the planner sees them.
#pragma once

#include "sp/kernels/backend.h"

extern const FusedVariant cpu_variants[];

size_t cpu_fused_scratch(const FusedJob *job);
Path cpu_fused_path(const Backend *backend, const Decomposition *part, int axis);
