// Multiply-adds on registers alone, in enough independent chains to hide their latency.
#include "sp/cpu/real.h"
#include "sp/cpu/simd/kernels.h"

#if defined(__AVX512F__) || defined(__aarch64__)
enum { CHAINS = 24 };  // of 32 registers
#else
enum { CHAINS = 12 };  // of 16
#endif
enum { ITERATIONS_A_ROUND = 256 };

#define UNROLL_ALL _Pragma("GCC unroll 24")

static void run_chains(long iterations) {
  volatile number hidden = (number)0.5;  // so that the compiler can neither fold nor drop the work
  const real half = splat(hidden);
  real chains[CHAINS], sum = splat(0);
  UNROLL_ALL
  for (int n = 0; n < CHAINS; n++) chains[n] = lane_numbers() + hidden;
  for (long iteration = 0; iteration < iterations; iteration++) {
    UNROLL_ALL
    for (int n = 0; n < CHAINS; n++) chains[n] = chains[n] * half + half;
  }
  UNROLL_ALL
  for (int n = 0; n < CHAINS; n++) sum += chains[n];
  for (int lane = 0; lane < LANES; lane++) hidden = sum[lane];
}

double IN_ISA(multiply_add)(long rounds) {
#pragma omp parallel
  run_chains(rounds * ITERATIONS_A_ROUND);
  return (double)(2L * LANES * CHAINS * ITERATIONS_A_ROUND * rounds * omp_get_max_threads());
}
