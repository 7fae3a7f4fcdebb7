// Which CUDA kernels a problem gets, and the memory they need. It is plain C, so that a binary
// without CUDA can still plan a run on GPUs.
#pragma once

#include "sp/kernels/backend.h"

// On the general path, a fixed number of blocks loop over the lines. So no more blocks are launched
// than can be resident at once.
enum { LINE_BLOCK = 64, RESIDENT_LINE_BLOCKS = 8, RESIDENT_MATRIX_BLOCKS = 5, FACTOR_NUMBERS = 6 };

// The layouts that have kernels of their own. Structs and planar are contiguous along axis 0.
typedef enum { ANY_STORAGE, BRICKS, PAIRED_BRICKS, STRUCTS, PLANAR } Storage;

C_LINKAGE Storage storage_of(const Field *field, const Field *other);  // what they have in common

HOST_INLINE size_t line_count(const Box *box) {
  return (size_t)box_extent(box, 0) * (size_t)box_extent(box, 1);
}

typedef struct {
  size_t shared_bytes;  // the most that a block may have
  int multiprocessors;
  size_t cache_bytes;  // of L2; no plan depends on it
} CudaLimits;

// Until a device is opened, plans are for an H100 or H200.
C_LINKAGE void cuda_set_limits(CudaLimits limits);
C_LINKAGE CudaLimits cuda_limits(void);

enum {
  GROUP_QUANTITIES = 8,  // five waves, and the three parts of a Column

  // A line group that is sized at run time. Each chunk is contiguous in shared memory, and ends
  // with a mailbox that holds three Pairs and two 2x2 Blocks for the other chunks to read. An odd
  // pitch sends the chunks of a warp to different banks.
  SIZED_CHUNK_ROWS = 10,
  MAILBOX_NUMBERS = 14,
  SIZED_CHUNK_PITCH = (GROUP_QUANTITIES * SIZED_CHUNK_ROWS + MAILBOX_NUMBERS) | 1,
  MOST_GROUP_THREADS = 256  // one for each chunk; more would have too few registers
};

typedef struct {
  int lines, log_lines, chunks;
  int line_pitch, bytes;
} GroupSize;

C_LINKAGE GroupSize cuda_group_size(KernelPath path);

C_LINKAGE const FusedVariant cuda_variants[];
