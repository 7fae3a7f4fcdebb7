// The GPU's variants of the fused strategy. Each is a file in variants/, and a row here.
#include "sp/cuda/plan.h"

// Weak, since a build without CUDA plans with these kernels and never runs them.
__attribute__((weak)) FusedPass cuda_run_plain, cuda_run_marching, cuda_run_slabs;

static bool x_in_class_tile(int axis, Path path) { return axis == X && path.kind == CLASS_TILE; }

static bool x_on_chip(int axis, Path path) { return axis == X && path.kind != GENERAL_PATH; }

const FusedVariant cuda_variants[] = {
    {.variant = {PLAIN_VARIANT},
     .layout = layout_bricks,
     .first_pass_end = X,
     .run = cuda_run_plain},
    {.variant = {"marching", "GPU: the right-hand side loads a tile's points once, into registers"},
     .layout = layout_bricks,
     .first_pass_end = X,
     .takes = x_in_class_tile,
     .run = cuda_run_marching},
    {.variant = {"slabs", "GPU: the x and y passes take turns on slabs of z that fit the L2 cache"},
     .layout = layout_bricks,
     .first_pass_end = Y,
     .takes = x_on_chip,
     .run = cuda_run_slabs},
    {.variant = {NULL}}};
