// Each thread's working memory, sized alike for every instruction set.
#pragma once

#include <omp.h>

#include "sp/kernels/jobs.h"

enum { WIDEST_VECTOR = 64 / sizeof(number) };

enum { LINE_ROW_NUMBERS = 13 };  // that a LineRow holds for each point

// Room for the eliminated rows of one vector of lines, and for two more at each end.
static inline size_t rows_scratch(int rows) {
  return (size_t)(rows + 2 * HALO) * LINE_ROW_NUMBERS * WIDEST_VECTOR;
}

static inline size_t for_all_threads(size_t numbers) {
  return numbers * (size_t)omp_get_max_threads();
}

static inline void *own_scratch(number *scratch, size_t size) {
  size_t share = size / (size_t)omp_get_num_threads() / WIDEST_VECTOR * WIDEST_VECTOR;
  return scratch + share * (size_t)omp_get_thread_num();
}
