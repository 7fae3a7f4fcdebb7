// Each thread's working memory, sized alike for every instruction set.
#pragma once

#include <omp.h>

#include "sp/kernels/jobs.h"

enum { WIDEST_VECTOR = 64 / sizeof(number) };

// How many numbers a LineRow, a Staged and a Derived hold for each point.
enum { LINE_ROW_NUMBERS = 13, STAGED_NUMBERS = 8, DERIVED_NUMBERS = 3 };

// Room for the eliminated rows of one vector of lines. Their number is rounded up to whole vectors
// for the transposes along x, and there are two more rows at each end.
static inline size_t rows_scratch(int rows) {
  return (round_up((size_t)rows, WIDEST_VECTOR) + 4) * LINE_ROW_NUMBERS * WIDEST_VECTOR;
}

// Room for a ribbon (see simd/ribbon.h): three planes of Derived with a rim of one point, the
// dissipation weights along x, and the staged lines.
static inline size_t ribbon_scratch(int nx) {
  size_t line = round_up((size_t)nx, WIDEST_VECTOR) + 2 * WIDEST_VECTOR;
  return line * (3 * (WIDEST_VECTOR + 2) * DERIVED_NUMBERS + 1 + WIDEST_VECTOR * STAGED_NUMBERS);
}

static inline size_t for_all_threads(size_t numbers) {
  return numbers * (size_t)omp_get_max_threads();
}

static inline void *own_scratch(number *scratch, size_t size) {
  size_t share = size / (size_t)omp_get_num_threads() / WIDEST_VECTOR * WIDEST_VECTOR;
  return scratch + share * (size_t)omp_get_thread_num();
}
