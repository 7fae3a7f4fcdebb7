#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/packing.h"

// The table of this instruction set's kernels. What they need of the processor is taken from the
// compiler's own macros, so it matches the flags that were really used.
const InstructionSet IN_ISA(instruction_set) = {
#if defined(__AVX512F__)
    .needs = NEEDS_AVX512,
#elif defined(__AVX2__)
    .needs = NEEDS_AVX2,
#endif
    .bundle = FASTEST_PACKING == BUNDLES ? LANES : 0,
    .fused = IN_ISA(fused),
    .fused_scratch = IN_ISA(fused_scratch),
    .kernels = {.each_point = IN_ISA(each_point),
                .copy = IN_ISA(copy),
                .solve_lines = IN_ISA(solve_lines),
                .condense = IN_ISA(condense),
                .solve_interface = IN_ISA(solve_interface),
                .pipeline = IN_ISA(pipeline),
                .stream = IN_ISA(stream),
                .multiply_add = IN_ISA(multiply_add)}};
