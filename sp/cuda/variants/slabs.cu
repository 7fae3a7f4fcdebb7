// The variant `slabs`: the x and y passes take turns on a few planes of z, so that the second may
// find its fields in the L2 cache.
#include "sp/cuda/class_shape.cuh"
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/plan.h"

// Returns how many layers of bricks make a slab. A slab's three fields may fill only half of the L2
// cache, since a large GPU's cache has two partitions, and data that both read is held twice.
static int slab_layers(const Box &box, KernelPath x_path) {
  const CudaLimits limits = cuda_limits();
  const Box layer = box_with(box, Z, 0, 2);
  size_t layers = limits.cache_bytes / 2 / (box_points(layer) * 3 * COMPONENTS * sizeof(number));
  // A last wave of only a few blocks would leave most of the GPU idle.
  const size_t groups = LineGroup<X, ClassShape>{ClassShape(), layer, 0, 0}.count();
  const size_t wave = (size_t)limits.multiprocessors * ClassShape::BLOCKS;
  if (x_path.kind == CLASS_GROUP && layers * groups > wave) {
    layers = layers * groups / wave * wave / groups;
  }
  return max_int((int)layers, 1);
}

C_LINKAGE void cuda_run_slabs(const FusedJob *job) {
  const Box &box = job->points.box;
  if (box_points(box) == 0) return;
  const int planes = 2 * slab_layers(box, job->paths[X]);
  FusedJob slab = *job;
  for (int z = box.lo[Z] & ~1; z < box.hi[Z]; z += planes) {
    slab.points.box = box_with(box, Z, max_int(z, box.lo[Z]), min_int(z + planes, box.hi[Z]));
    for (int axis = X; axis <= Y; axis++) {
      slab.first_axis = slab.last_axis = axis;
      cuda_run_plain(&slab);
    }
  }
}
