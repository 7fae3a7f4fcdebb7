// Multiply-adds on registers alone, by enough warps and chains to hide their latency.
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/plan.h"

namespace {

constexpr int THREADS = 256, BLOCKS_A_MULTIPROCESSOR = 4, CHAINS = 8, ITERATIONS_A_ROUND = 32;

struct PeakJob {
  long rounds;
  number half;
  number *nowhere;  // never written, but the compiler cannot know that, so it keeps the work
};

__global__ void __launch_bounds__(THREADS) peak_kernel(PeakJob job) {
  const number half = job.half;
  number chains[CHAINS], sum = 0;
  UNROLL
  for (int n = 0; n < CHAINS; n++) chains[n] = (number)(threadIdx.x + n);
  for (long round = 0; round < job.rounds; round++) {
    UNROLL
    for (int n = 0; n < ITERATIONS_A_ROUND * CHAINS; n++) {
      chains[n % CHAINS] = chains[n % CHAINS] * half + half;
    }
  }
  UNROLL
  for (int n = 0; n < CHAINS; n++) sum += chains[n];
  if (sum < 0) *job.nowhere = sum;
}

}  // namespace

double cuda_multiply_add(long rounds) {
  const int blocks = cuda_limits().multiprocessors * BLOCKS_A_MULTIPROCESSOR;
  launch(peak_kernel, blocks, THREADS, 0, PeakJob{rounds, (number)0.5, nullptr});
  return 2. * blocks * THREADS * CHAINS * ITERATIONS_A_ROUND * (double)rounds;
}
