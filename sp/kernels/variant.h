// A variant is one form of the fused strategy's kernels. Each back end has a table of its own.
#pragma once

#include "sp/kernels/jobs.h"

typedef struct {
  const char *name, *summary;
} Variant;

#define PLAIN_VARIANT "plain", "the default, and the only one on a CPU"

typedef void FusedPass(const FusedJob *job);

// The default variant runs every pass for which `takes` is false. Its kernels for those passes, and
// the back end's other kernels, must be able to address this variant's layout.
typedef struct {
  Variant variant;
  Layout (*layout)(Box box);
  int first_pass_end;  // the last axis that is solved together with the right-hand side, if uncut
  bool keeps_derived;  // its right-hand side derives a point's flow once for several stencils
  // Whether it runs the pass that starts along `axis`; null in the default.
  bool (*takes)(int axis, KernelPath path);
  FusedPass *run;
} FusedVariant;
