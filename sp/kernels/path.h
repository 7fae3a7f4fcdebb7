// Which kernels solve some lines. The back end's plan decides this, each job carries the decision
// to the kernels, and the report and the record repeat it.
#pragma once

typedef enum {
  ONLY_PATH,     // the back end has no choice to make
  GENERAL_PATH,  // a GPU keeps the factors in device memory
  SIZED_GROUP,   // on chip, in a line group that is sized at run time
  CLASS_GROUP,   // on chip, in the line group that was compiled for the class
  PLANE_PATH,    // a CPU solves y a plane at a time, straight after x
  SLAB_PATH      // a CPU stores a slab of planes after x, and then solves it along y
} PathKind;

typedef struct {
  PathKind kind;
  int lines, chunks, chunk_rows;  // of a line group, whose lines are each cut into chunks
  int line_threads;               // on a GPU, so many work on each line
  double threads;                 // of the largest launch, which the solver works out
} Path;
