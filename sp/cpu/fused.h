// The CPU's fused kernels, as the planner sees them.
#pragma once

#include "sp/kernels/variant.h"

extern const FusedVariant cpu_variants[];

size_t cpu_fused_scratch(const FusedJob *job);
