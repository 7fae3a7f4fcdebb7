// Every load and store of a kernel. The sources of sp/cuda/ are compiled with -fsanitize=thread,
// which puts a call before each, and are linked with this file in place of that sanitizer.
#include "verify/emulator/internals.h"

extern "C" char __executable_start[], _end[];

using namespace emulator;

namespace {

// A kernel's argument, its built-in variables and its constants lie in the program's image.
bool is_constant(const Access &access) {
  Span image = {__executable_start, (size_t)_end - (size_t)__executable_start};
  return !access.writes && image.holds(access.address, access.bytes);
}

inline void note(const Access &access) {
  if (!block_memory || thread_stack.holds(access.address, access.bytes)) return;
  if (!is_constant(access)) watch(access);
}

}  // namespace

void emulator::watch(const Access &access) {
  bool is_shared = block_memory->holds(access.address);
  Memory *memory = is_shared ? block_memory : device_memory_at(access.address);
  if (!memory || !memory->holds(access.address, access.bytes)) {
    refuse_access(access, "is outside shared and device memory");
  }
  if (access.is_vector && (size_t)access.address % access.bytes) {
    refuse_access(access, "is not aligned to its size");
  }
  if (is_shared) check_for_copy(access);
  const Traffic traffic = check_for_race(memory, access);
  if (is_counting) count_access(access, is_shared, traffic);
}

TwoNumbers load_together(const number *from) {
  watch({__builtin_return_address(0), (const char *)from, sizeof(TwoNumbers), false, true});
  return {from[0], from[1]};
}

void store_together(number *to, TwoNumbers two) {
  watch({__builtin_return_address(0), (const char *)to, sizeof(TwoNumbers), true, true});
  to[0] = two.x;
  to[1] = two.y;
}

void emulator::refuse_access(const Access &access, const char *complaint) {
  const char *range = running_range();
  refuse("%s: a %s by thread %u of block %u %s; addr2line -ie PROGRAM %#zx gives its line",
         *range ? range : "outside the timed steps", access.writes ? "write" : "read", threadIdx.x,
         blockIdx.x, complaint, offset_in_program(access.instruction) - 1);
}

#define NOTE(bytes, writes) note({__builtin_return_address(0), address, bytes, writes, false})
#define HOOKS(bytes)                                                   \
  void __tsan_read##bytes(const char *address) { NOTE(bytes, false); } \
  void __tsan_write##bytes(const char *address) { NOTE(bytes, true); }

extern "C" {
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
void __tsan_read_range(const char *address, size_t bytes) { NOTE(bytes, false); }
void __tsan_write_range(const char *address, size_t bytes) { NOTE(bytes, true); }
void __tsan_init() {}
}
