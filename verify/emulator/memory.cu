// Device memory. It is protected except while the stream's work runs, so any access by the host
// faults. Fresh memory holds NaN.
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>
#include <list>

#include "verify/emulator/internals.h"

using emulator::Memory;

namespace {

// Protected bytes before and after each allocation, so that an overrun does not land in another.
constexpr size_t GUARD_BYTES = 1 << 20;

std::list<Memory> allocations;
struct sigaction earlier_handler;

void protect(const Memory &memory, bool is_open) {
  if (mprotect(memory.start, memory.bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    emulator::refuse("mprotect failed");
  }
}

// Any other fault happens again on return, and then goes to the earlier handler.
void on_fault(int signal, siginfo_t *fault, void *) {
  if (emulator::device_memory_at(fault->si_addr)) {
    emulator::refuse("the host touched device memory");
  }
  sigaction(signal, &earlier_handler, nullptr);
}

void watch_faults() {
  static bool is_watching;
  if (is_watching) return;
  struct sigaction handler = {};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  is_watching = sigaction(SIGSEGV, &handler, &earlier_handler) == 0;
}

number *filled_with_nan(void *memory, size_t bytes) {
  return (number *)memset(memory, 0xFF, bytes);
}

}  // namespace

Memory *emulator::device_memory_at(const void *address) {
  for (Memory &memory : allocations) {
    if (memory.holds(address)) return &memory;
  }
  return nullptr;
}

void emulator::check_inside(const void *address, size_t bytes) {
  const Memory *memory = device_memory_at(address);
  if (memory && !memory->holds(address, bytes)) {
    refuse("%zu bytes run past the end of device memory", bytes);
  }
}

void emulator::open_device_memory(bool is_open) {
  for (const Memory &memory : allocations) protect(memory, is_open || memory.is_lent);
}

void emulator::lend_device_memory(Memory *memory, bool is_lent) {
  memory->is_lent = is_lent;
  protect(*memory, is_lent);
}

cudaError_t cudaMalloc(number **memory, size_t bytes) {
  void *area =
      mmap(nullptr, bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) return cudaErrorMemoryAllocation;
  watch_faults();
  const Memory &fresh = allocations.emplace_back((char *)area + GUARD_BYTES, bytes);
  protect(fresh, true);
  *memory = filled_with_nan(fresh.start, bytes);
  protect(fresh, false);
  return cudaSuccess;
}

cudaError_t cudaFree(number *memory) {
  if (!memory) return cudaSuccess;
  const Memory *old = emulator::device_memory_at(memory);
  if (!old || old->start != (char *)memory) return cudaErrorInvalidValue;
  emulator::drain_stream();
  munmap(old->start - GUARD_BYTES, old->bytes + 2 * GUARD_BYTES);
  allocations.remove_if([&](const Memory &other) { return &other == old; });
  return cudaSuccess;
}

cudaError_t cudaMallocHost(number **memory, size_t bytes) {
  return emulator::give(memory, filled_with_nan(malloc(bytes), bytes));
}

cudaError_t cudaFreeHost(number *memory) {
  emulator::drain_stream();
  free(memory);
  return cudaSuccess;
}
