// The CUDA back end's entries for the tables of kernels.
#pragma once

#include "sp/kernels/backend.h"

void cuda_each_point(PointKernel kernel, const PointJob *job);
void cuda_copy(const CopyJob *job);
void cuda_solve_lines(const LineJob *job);
void cuda_solve_interface(const InterfaceJob *job);
void cuda_pipeline(const PipelineJob *job);
double cuda_multiply_add(long rounds);
C_LINKAGE void cuda_run_plain(const FusedJob *job);

// The general path, on which a solve keeps its factors in device memory.
void cuda_solve_matrices(const LineJob *job);
void cuda_solve_from_state(const LineJob *job);
void cuda_condense_in_memory(const CondenseJob *job);

// The kernels for line groups that are sized at run time.
void cuda_first_pass_in_groups(const PointJob *job, KernelPath path);
void cuda_solve_in_groups(const LineJob *job);
void cuda_condense_in_groups(const CondenseJob *job);
