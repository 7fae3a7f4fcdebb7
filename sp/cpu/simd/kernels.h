// The kernels of the instruction set being compiled.
#pragma once

#include "sp/cpu/isa.h"
#include "sp/cpu/shares.h"

void IN_ISA(each_point)(PointKernel kernel, const PointJob *job);
void IN_ISA(right_side_in_ribbons)(const PointJob *job);
void IN_ISA(fused)(const FusedJob *job);
size_t IN_ISA(fused_scratch)(const FusedJob *job);
void IN_ISA(copy)(const CopyJob *job);
void IN_ISA(stream)(number *to, const number *from, size_t numbers);
double IN_ISA(multiply_add)(long rounds);
void IN_ISA(solve_lines)(const LineJob *job);
void IN_ISA(condense)(const CondenseJob *job);
void IN_ISA(solve_interface)(const InterfaceJob *job);
void IN_ISA(pipeline)(const PipelineJob *job);

// The calling thread alone solves a share of the job's vectors of lines.
void IN_ISA(solve_share)(const LineJob *job, Share share, void *scratch);
