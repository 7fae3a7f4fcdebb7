// Asynchronous copies to shared memory. A copy arrives as late as it may: when the thread that
// started it waits. Until then, nothing may touch its destination or change its source.
#include <algorithm>

#include "verify/emulator/internals.h"

using emulator::Access;
using emulator::block_memory;

namespace {

struct Copy {
  Access to, from;
  number values[2];
};

std::vector<std::vector<Copy>> started;  // by each thread
std::vector<bool> is_awaited;            // for each number of shared memory
size_t in_flight;

size_t place_of(const Access &access) {
  return (size_t)(access.address - block_memory->start) / sizeof(number);
}

void mark(const Access &to, bool awaited) {
  std::fill_n(is_awaited.begin() + (ptrdiff_t)place_of(to), to.bytes / sizeof(number), awaited);
}

}  // namespace

void start_copy(number *to, const number *from, int numbers) {
  const char *instruction = (const char *)__builtin_return_address(0);
  const size_t bytes = numbers * sizeof(number);
  // The counts tell requests apart by their instruction, and a copy makes two.
  Copy copy = {{instruction - 1, (const char *)to, bytes, true, true},
               {instruction, (const char *)from, bytes, false, true},
               {}};
  if (!block_memory->holds(to) || block_memory->holds(from)) {
    emulator::refuse_access(copy.to, "is a copy that does not go from device to shared memory");
  }
  emulator::watch(copy.from);
  emulator::watch(copy.to);
  memcpy(copy.values, from, bytes);
  is_awaited.resize(block_memory->bytes / sizeof(number));
  mark(copy.to, true);
  started.resize(std::max<size_t>(started.size(), threadIdx.x + 1));
  started[threadIdx.x].push_back(copy);
  in_flight++;
}

void await_copies() {
  if (threadIdx.x >= started.size()) return;
  for (const Copy &copy : started[threadIdx.x]) {
    if (memcmp(copy.values, copy.from.address, copy.from.bytes) != 0) {
      emulator::refuse_access(copy.from, "is a copy whose source changed while it was under way");
    }
    mark(copy.to, false);
    emulator::check_for_race(block_memory, copy.to);  // other threads still need a barrier
    memcpy((char *)copy.to.address, copy.values, copy.to.bytes);
    in_flight--;
  }
  started[threadIdx.x].clear();
}

void emulator::check_for_copy(const Access &access) {
  if (!in_flight) return;
  const auto first = is_awaited.begin() + (ptrdiff_t)place_of(access);
  const auto end = first + (ptrdiff_t)((access.bytes + sizeof(number) - 1) / sizeof(number));
  if (std::find(first, end, true) != end) {
    refuse_access(access, "meets a copy that its thread has not waited for");
  }
}

void emulator::check_copies_have_ended() {
  if (in_flight) refuse("block %u ended with a copy that it has not waited for", blockIdx.x);
}
