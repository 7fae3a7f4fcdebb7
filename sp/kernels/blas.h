// A BLAS's transposes. They need a build with BLAS=1, and on the CPU also OpenBLAS.
#pragma once

#include "common/portable.h"

// Copies a matrix. The element from[r * from_pitch + c] goes to to[c * to_pitch + r] if
// `transposes` is set, and otherwise to to[r * to_pitch + c].
typedef struct {
  const number *from;
  number *to;
  int rows, columns, from_pitch, to_pitch;
  bool transposes;
} MatrixJob;

typedef struct {
  void (*move)(const MatrixJob *job);  // in order with the back end's kernels
  const char *(*version)(void);
} Library;

C_LINKAGE const Library cpu_library __attribute__((weak)), cuda_library __attribute__((weak));
