// The kernels of one instruction set. The build compiles sp/cpu/simd/ once for each, with ISA set
// to its name.
#pragma once

#include "sp/kernels/backend.h"

enum { LARGEST_TILE = 128 };

typedef enum { NEEDS_NOTHING, NEEDS_AVX2, NEEDS_AVX512 } Extension;

typedef struct {
  Extension needs;
  int bundle;  // the points in one, if `fused` is fastest on bundles; 0 if it is on structs
  FusedPass *fused;
  size_t (*fused_scratch)(const FusedJob *job);
  Kernels kernels;
} InstructionSet;

// Best first.
#ifdef __x86_64__
#define EACH_ISA(ROW) ROW(avx512) ROW(avx2) ROW(baseline)
#else
#define EACH_ISA(ROW) ROW(baseline)
#endif

const InstructionSet *cpu_chosen_set(void);  // by cpu_open()

// The fused kernels, as the planner sees them.
extern const FusedVariant cpu_variants[];
size_t cpu_fused_scratch(const FusedJob *job);
KernelPath cpu_fused_path(const Backend *backend, const Decomposition *part, int axis);

#define JOIN(name, isa) name##_##isa
#define EXPAND_AND_JOIN(name, isa) JOIN(name, isa)
#define IN_ISA(name) EXPAND_AND_JOIN(name, ISA)
