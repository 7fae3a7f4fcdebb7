// The kernels of one instruction set. The build compiles sp/cpu/simd/ once for each, with ISA set
// to its name.
#pragma once

#include "sp/kernels/backend.h"

enum { LARGEST_TILE = 128 };

typedef enum { NEEDS_NOTHING, NEEDS_AVX2, NEEDS_AVX512 } Extension;

typedef struct {
  Extension needs;
  int lanes;
  Kernels kernels;
} InstructionSet;

// Best first.
#ifdef __x86_64__
#define EACH_ISA(ROW) ROW(avx512) ROW(avx2) ROW(baseline)
#else
#define EACH_ISA(ROW) ROW(baseline)
#endif

// The index in EACH_ISA of the instruction set that cpu_open() chose.
int cpu_chosen_isa(void);
int cpu_lanes(void);

#define JOIN(name, isa) name##_##isa
#define EXPAND_AND_JOIN(name, isa) JOIN(name, isa)
#define IN_ISA(name) EXPAND_AND_JOIN(name, ISA)
