// What each kernel needs of each of its fields. Planning checks every job against this, so a kernel
// may take it for granted.
#pragma once

#include "sp/kernels/jobs.h"

typedef struct {
  const char *name;
  const Field *field;
  Box box;  // the points that the kernel reads or writes
  int components;
  bool takes_bricks;  // if its back end does
} Need;

typedef struct {
  Need of[6];
  int count;
} Needs;

// These point into the job.
Needs point_needs(PointKernel kernel, const PointJob *job);
Needs copy_needs(const CopyJob *job);
Needs line_needs(const LineJob *job);

// Null if the field meets the need, and else the rest of a sentence that starts "it must".
const char *unmet(const Need *need, bool has_bricks);

// True if the move's source and destination overlap in one array and have different strides. A copy
// cannot transpose an array in place.
bool overwrites_source(const Move *move, Box box);

// The needs of the fast paths. A job that misses one takes a general path.
bool copy_suits_tiles(const CopyJob *job, int largest_tile);  // else it goes point by point
bool lines_are_dense(const LineJob *job);                     // else the CPU gathers its vectors
