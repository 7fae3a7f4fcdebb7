// How this binary was made. The Makefile supplies the values when it links.
#pragma once

#include "common/portable.h"

#define SP_VERSION "1.3.0"

typedef struct {
  const char *class_name, *transpose, *commit;
  const char *date;  // as __DATE__ gives it
  const char *cc, *cc_version, *cflags, *includes;
  const char *linker, *link_flags, *libraries;
  const char *nvcc, *nvcc_version, *nvcc_flags;     // empty without CUDA
  const char *hipcc, *hipcc_version, *hipcc_flags;  // empty without HIP
  const char *cuda_arch;                            // the GPU architectures, for CUDA or HIP
} BuildInfo;

C_LINKAGE const BuildInfo build_info;
