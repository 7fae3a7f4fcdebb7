// The GPU's variants of the fused strategy. Each is a file in variants/, and a row here.
#include "sp/cuda/group_shape.h"

// Weak, since a build without CUDA plans with these kernels and never runs them.
__attribute__((weak)) FusedPass cuda_run_plain, cuda_run_marching, cuda_run_slabs, cuda_run_paired,
    cuda_run_prefetching;

// The default variant's kernels for the class's line group cannot address paired bricks, though all
// other kernels can. So a variant with this layout must run every pass whose path is CLASS_GROUP
// itself.
static Layout layout_paired_bricks(Box box) {
  const int bricks = ((box.hi[X] + 1) >> 1) - (box.lo[X] >> 1);
  box.hi[X] += 2 * (bricks % 2);  // so that all rows of bricks have the same alignment
  Layout layout = layout_bricks(box);
  layout.is_paired = true;
  return layout;
}

static bool in_class_group(int axis, KernelPath path) {
  (void)axis;
  return path.kind == CLASS_GROUP;
}

static bool with_room_to_prefetch(int axis, KernelPath path) {
  return in_class_group(axis, path) && PREFETCHING_BYTES <= cuda_limits().shared_bytes;
}

static bool x_in_class_group(int axis, KernelPath path) {
  return axis == X && path.kind == CLASS_GROUP;
}

static bool x_on_chip(int axis, KernelPath path) { return axis == X && path.kind != GENERAL_PATH; }

const FusedVariant cuda_variants[] = {
    {.variant = {PLAIN_VARIANT},
     .layout = layout_bricks,
     .first_pass_end = X,
     .run = cuda_run_plain},
    {.variant = {"marching", "GPU: the right-hand side loads each point once, into registers"},
     .layout = layout_bricks,
     .first_pass_end = X,
     .takes = x_in_class_group,
     .run = cuda_run_marching,
     .keeps_derived = true},
    {.variant = {"slabs", "GPU: the x and y passes take turns on slabs of z that fit the L2 cache"},
     .layout = layout_bricks,
     .first_pass_end = Y,
     .takes = x_on_chip,
     .run = cuda_run_slabs},
    {.variant = {"paired", "GPU: marching, with components in pairs that one access moves"},
     .layout = layout_paired_bricks,
     .first_pass_end = X,
     .takes = in_class_group,
     .run = cuda_run_paired,
     .keeps_derived = true},
    {.variant = {"prefetching", "GPU: paired, and a block fetches its next lines while it solves"},
     .layout = layout_paired_bricks,
     .first_pass_end = X,
     .takes = with_room_to_prefetch,
     .run = cuda_run_prefetching,
     .keeps_derived = true},
    {.run = NULL}};
