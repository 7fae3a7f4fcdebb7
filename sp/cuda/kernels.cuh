// The CUDA back end's entries for the tables of kernels.
#pragma once

#include "sp/kernels/backend.h"

void cuda_each_point(PointKernel kernel, const PointJob *job);
void cuda_copy(const CopyJob *job);
void cuda_solve_lines(const LineJob *job);
void cuda_condense(const CondenseJob *job);
void cuda_solve_interface(const InterfaceJob *job);
C_LINKAGE void cuda_run_fused(const FusedJob *job);

// On chip, in tiles of cuda_tile_size().
void cuda_first_pass_in_tiles(const PointJob *job);
void cuda_solve_in_tiles(const LineJob *job);
void cuda_condense_in_tiles(const CondenseJob *job);
