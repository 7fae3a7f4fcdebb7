// The kernels of one instruction set. The build compiles sp/cpu/simd/ once for each, with ISA set
// to its name.
#pragma once

#include "sp/backend.h"

typedef enum { NEEDS_NOTHING, NEEDS_AVX2, NEEDS_AVX512 } Needs;

typedef struct {
  Needs needs;
  Kernels kernels;
} InstructionSet;

extern const InstructionSet instruction_set_baseline, instruction_set_avx2, instruction_set_avx512;

#define JOIN(name, isa) name##_##isa
#define EXPAND_AND_JOIN(name, isa) JOIN(name, isa)
#define IN_ISA(name) EXPAND_AND_JOIN(name, ISA)
