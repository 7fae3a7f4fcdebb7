// The emulator's launches: fibers, barriers and shuffles.
#include <cuda_runtime.h>
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

emulator::Index threadIdx, blockIdx, gridDim;

namespace {

constexpr int WARP = 32, MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 1 << 17, DEFAULT_SHARED_BYTES = 48 << 10;

enum class State { AT_SHUFFLE, AT_BARRIER, DONE };

struct Context {
  void *jump[5];
  const void *stack;
  size_t stack_bytes;
  void *fake_stack;
};

struct Fiber {
  Context context;
  State state;
  unsigned shuffles;
  double offered[2];  // by turns: a lane may offer again before all have read
};

Fiber fibers[MOST_THREADS];
Context scheduler;
const std::function<void()> *kernel_body;
std::vector<double> shared;
std::map<const void *, size_t> shared_limits;
cudaError_t last_error;

[[noreturn]] __attribute__((noinline, no_sanitize("address"))) void jump_to(Context *to) {
  __builtin_longjmp(to->jump, 1);
}

// swapcontext() would make two system calls, and ASan would clear the whole stack's shadow.
__attribute__((noinline, no_sanitize("address"))) void switch_context(Context *from, Context *to) {
  __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
  if (!__builtin_setjmp(from->jump)) jump_to(to);
  __sanitizer_finish_switch_fiber(from->fake_stack, nullptr, nullptr);
}

void park(State state) {
  fibers[threadIdx.x].state = state;
  switch_context(&fibers[threadIdx.x].context, &scheduler);
}

// A fiber lives for ever, and runs one thread of each block.
void fiber_main() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.stack_bytes);
  for (;;) {
    (*kernel_body)();
    park(State::DONE);
  }
}

__attribute__((noinline, no_sanitize("address"))) void start_fiber(Context *context) {
  static ucontext_t start;
  getcontext(&start);
  context->stack = start.uc_stack.ss_sp = malloc(STACK_BYTES);
  context->stack_bytes = start.uc_stack.ss_size = STACK_BYTES;
  makecontext(&start, fiber_main, 0);
  __sanitizer_start_switch_fiber(&scheduler.fake_stack, context->stack, STACK_BYTES);
  if (!__builtin_setjmp(scheduler.jump)) setcontext(&start);
  __sanitizer_finish_switch_fiber(scheduler.fake_stack, nullptr, nullptr);
}

// Runs the threads first to last until each parks. They must all park in the same way.
template <typename Run>
State run_in_step(int count, bool reverse, const char *complaint, Run run) {
  State state = run(reverse ? count - 1 : 0);
  for (int n = 1; n < count; n++) {
    if (run(reverse ? count - 1 - n : n) == state) continue;
    fprintf(stderr, "emulator: %s\n", complaint);
    abort();
  }
  return state;
}

State run_thread(int thread) {
  threadIdx.x = thread;
  if (fibers[thread].context.stack) {
    switch_context(&scheduler, &fibers[thread].context);
  } else {
    start_fiber(&fibers[thread].context);
  }
  return fibers[thread].state;
}

// A warp runs all the way to the next barrier before another starts, so a missing one shows.
void run_block(int threads, bool reverse) {
  auto run_warp = [&](int warp) {
    State state;
    do {
      state = run_in_step(WARP, reverse, "only some lanes of a warp reached a shuffle or barrier",
                          [&](int lane) { return run_thread(warp * WARP + lane); });
    } while (state == State::AT_SHUFFLE);
    return state;
  };
  std::fill(shared.begin(), shared.end(), NAN);
  while (run_in_step(threads / WARP, reverse, "only some warps reached a barrier", run_warp) !=
         State::DONE) {
  }
}

}  // namespace

void __syncthreads() { park(State::AT_BARRIER); }

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

double *emulator::shared_memory() { return shared.data(); }

double emulator::shuffle(double value, int distance, int width) {
  int thread = (int)threadIdx.x, lane = thread % width + distance;
  unsigned turn = fibers[thread].shuffles++ % 2;
  fibers[thread].offered[turn] = value;
  park(State::AT_SHUFFLE);
  return lane < 0 || lane >= width ? value : fibers[thread + distance].offered[turn];
}

cudaError_t emulator::allow_shared(const void *kernel, size_t bytes) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  if (bytes > properties.sharedMemPerBlockOptin) return cudaErrorInvalidValue;
  shared_limits[kernel] = bytes;
  return cudaSuccess;
}

void emulator::launch(const void *kernel, unsigned blocks, int threads, size_t shared_bytes,
                      const std::function<void()> &body) {
  static long launches;
  trace("launch");
  size_t limit = shared_limits.count(kernel) ? shared_limits[kernel] : DEFAULT_SHARED_BYTES;
  if (blocks < 1 || blocks > INT_MAX || threads < 1 || threads > MOST_THREADS || threads % WARP ||
      shared_bytes > limit) {
    last_error = cudaErrorInvalidConfiguration;
  }
  if (++launches == setting("EMULATED_FAILING_LAUNCH", 0)) last_error = cudaErrorLaunchFailure;
  if (last_error != cudaSuccess) return;

  bool reverse = setting("EMULATED_REVERSE", 0);
  shared = std::vector<double>(shared_bytes / sizeof(double));  // exact, so ASan guards its end
  kernel_body = &body;
  gridDim.x = blocks;
  open_device_memory(true);
  for (unsigned n = 0; n < blocks; n++) {
    blockIdx.x = reverse ? blocks - 1 - n : n;
    run_block(threads, reverse);
  }
  open_device_memory(false);
}
