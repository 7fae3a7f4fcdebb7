// OpenBLAS's omatcopy. It uses one thread and does not block for the cache, so both are done here.
#include <cblas.h>

#include "sp/kernels/blas.h"

enum { BLOCK_SIDE = 128, BLOCK_NUMBERS = BLOCK_SIDE * BLOCK_SIDE };

static void move(const MatrixJob *job) {
  const int width = job->transposes
                        ? min_int(job->columns, max_int(BLOCK_SIDE, BLOCK_NUMBERS / job->rows))
                        : job->columns;
  const int height = max_int(BLOCK_NUMBERS / width, 1);
  const long down = (job->rows - 1) / height + 1, across = (job->columns - 1) / width + 1;
  // The threads share out the longer side, which runs through the planes.
#pragma omp parallel for schedule(static)
  for (long block = 0; block < down * across; block++) {
    const ptrdiff_t row = (job->rows > job->columns ? block / across : block % down) * height;
    const ptrdiff_t column = (job->rows > job->columns ? block % across : block / down) * width;
    BY_PRECISION(cblas_domatcopy, cblas_somatcopy)
    (CblasRowMajor, job->transposes ? CblasTrans : CblasNoTrans,
     min_int(height, job->rows - (int)row), min_int(width, job->columns - (int)column), 1,
     job->from + row * job->from_pitch + column, job->from_pitch,
     job->to + (job->transposes ? column * job->to_pitch + row : row * job->to_pitch + column),
     job->to_pitch);
  }
}

static const char *version(void) { return openblas_get_config(); }

const Library cpu_library = {move, version};
