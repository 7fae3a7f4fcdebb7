// The emulator's launches: fibers, barriers and shuffles.
#include <ucontext.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <utility>

#include "verify/emulator/internals.h"

emulator::Index threadIdx, blockIdx, gridDim;
emulator::Memory *emulator::block_memory;
emulator::Span emulator::thread_stack;

// Other fibers run inside such a function, so the compiler must assume nothing from its body.
#define OPAQUE __attribute__((noipa))  // NOLINT(clang-diagnostic-unknown-attributes)

namespace {

constexpr int MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 1 << 17, DEFAULT_SHARED_BYTES = (FOR_HIP ? 64 : 48) << 10;

enum class State { AT_SHUFFLE, AT_BARRIER, DONE };

struct Context {
  void *jump[5];
};

struct Fiber {
  Context context;
  char *stack;
  State state;
  unsigned shuffles;
  double offered[2];  // used alternately, since a lane may shuffle again before all have read
};

Fiber fibers[MOST_THREADS];
Context scheduler;
const emulator::Launch *running;
alignas(std::max_align_t) char running_job[emulator::MOST_JOB_BYTES];
std::map<const void *, size_t> shared_limits;
cudaError_t last_error;

[[noreturn]] OPAQUE void jump_to(Context *to) { __builtin_longjmp(to->jump, 1); }

// swapcontext() would make two system calls.
OPAQUE void switch_context(Context *from, Context *to) {
  if (!__builtin_setjmp(from->jump)) jump_to(to);
}

void park(State state) {
  fibers[threadIdx.x].state = state;
  switch_context(&fibers[threadIdx.x].context, &scheduler);
}

// A fiber lives for ever, and runs one thread of each block.
void fiber_main() {
  for (;;) {
    running->call(running->kernel, running_job);
    park(State::DONE);
  }
}

OPAQUE void start_fiber(char *stack) {
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = stack;
  start.uc_stack.ss_size = STACK_BYTES;
  makecontext(&start, fiber_main, 0);
  if (!__builtin_setjmp(scheduler.jump)) setcontext(&start);
}

// Runs `count` lanes or warps one after another, each until it parks. They must all park in the
// same way.
template <typename Run>
State run_in_step(int count, bool reverse, const char *complaint, Run run) {
  State state = run(reverse ? count - 1 : 0);
  for (int n = 1; n < count; n++) {
    if (run(reverse ? count - 1 - n : n) != state) emulator::refuse("%s", complaint);
  }
  return state;
}

State run_thread(int thread) {
  Fiber &fiber = fibers[thread];
  const bool is_new = !fiber.stack;
  if (is_new) fiber.stack = (char *)malloc(STACK_BYTES);
  threadIdx.x = thread;
  emulator::thread_stack = {fiber.stack, STACK_BYTES};
  if (is_new) {
    start_fiber(fiber.stack);
  } else {
    switch_context(&scheduler, &fiber.context);
  }
  return fiber.state;
}

// A warp runs all the way to the next barrier before another starts.
void run_block(int threads, bool reverse) {
  auto run_warp = [&](int warp) {
    State state;
    do {
      state = run_in_step(WARP, reverse, "only some lanes of a warp reached a shuffle or barrier",
                          [&](int lane) { return run_thread(warp * WARP + lane); });
      emulator::count_warp_run(state == State::AT_SHUFFLE);
    } while (state == State::AT_SHUFFLE);
    return state;
  };
  emulator::begin_block();
  while (run_in_step(threads / WARP, reverse, "only some warps reached a barrier", run_warp) !=
         State::DONE) {
    emulator::pass_barrier();
  }
  emulator::check_copies_have_ended();
}

void run_launch(const emulator::Launch &launch) {
  const bool reverse = emulator::setting("EMULATED_REVERSE", 0);
  std::vector<number> shared(launch.shared_bytes / sizeof(number));
  emulator::Memory memory((char *)shared.data(), launch.shared_bytes);
  running = &launch;
  gridDim.x = launch.blocks;
  emulator::begin_launch();
  emulator::begin_count();
  emulator::block_memory = &memory;
  for (unsigned n = 0; n < launch.blocks; n++) {
    blockIdx.x = reverse ? launch.blocks - 1 - n : n;
    std::fill(shared.begin(), shared.end(), NAN);
    run_block(launch.threads, reverse);
  }
  emulator::block_memory = nullptr;
  running = nullptr;
  emulator::end_count(launch);
}

}  // namespace

void __syncthreads() { park(State::AT_BARRIER); }

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

number *emulator::shared_memory() { return (number *)block_memory->start; }

double emulator::shuffle(double value, int distance, int width) {
  int thread = (int)threadIdx.x, lane = thread % width + distance;
  unsigned slot = fibers[thread].shuffles++ % 2;
  fibers[thread].offered[slot] = value;
  park(State::AT_SHUFFLE);
  return lane < 0 || lane >= width ? value : fibers[thread + distance].offered[slot];
}

cudaError_t emulator::allow_shared(const void *kernel, size_t bytes) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  if (bytes > properties.sharedMemPerBlockOptin) return cudaErrorInvalidValue;
  shared_limits[kernel] = bytes;
  return cudaSuccess;
}

// Gives as many blocks as shared memory holds, but at most two, so that persistent blocks loop even
// on a small grid.
cudaError_t emulator::resident_blocks(int *blocks, size_t shared_bytes) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return give(blocks, (int)std::min<size_t>(properties.sharedMemPerBlockOptin / shared_bytes, 2));
}

void emulator::launch(const Launch &launch) {
  static long launches;
  trace("launch");
  size_t limit =
      shared_limits.count(launch.kernel) ? shared_limits[launch.kernel] : DEFAULT_SHARED_BYTES;
  if (launch.blocks < 1 || launch.blocks > INT_MAX || launch.threads < 1 ||
      launch.threads > MOST_THREADS || launch.threads % WARP || launch.shared_bytes > limit) {
    last_error = cudaErrorInvalidConfiguration;
  }
  if (++launches == setting("EMULATED_FAILING_LAUNCH", 0)) last_error = cudaErrorLaunchFailure;
  if (last_error != cudaSuccess) return;

  const char *job = (const char *)launch.job;
  enqueue([launch, copy = std::vector<char>(job, job + launch.job_bytes)] {
    std::copy(copy.begin(), copy.end(), running_job);
    run_launch(launch);
  });
}
