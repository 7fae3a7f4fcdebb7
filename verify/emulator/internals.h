// What the emulator's own files share.
#pragma once

#include <cuda_runtime.h>

#include <vector>

namespace emulator {

// runtime.cu
long setting(const char *name, long otherwise);
[[noreturn]] __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...);
size_t offset_in_program(const void *code);  // as nm and addr2line have it

template <typename Value>
cudaError_t give(Value *to, Value value) {
  *to = value;
  return cudaSuccess;
}

// stream.cu
void drain_stream();
void enqueue_beside(std::function<void()> begin, std::function<void()> end);  // on the side stream
const char *running_range();  // that the stream has reached; empty outside all ranges

// memory.cu
struct Span {
  char *start;
  size_t bytes;

  bool holds(const void *address, size_t length = 1) const {
    size_t offset = (size_t)address - (size_t)start;
    return offset < bytes && length <= bytes - offset;
  }
};

// One access to a word, by thread and interval. An interval runs from a block's start or a barrier
// to the next barrier. Intervals are numbered through the whole run.
struct Visit {
  uint64_t interval : 47, thread : 16, is_latest : 1;
};

constexpr size_t WORD_BYTES = 4;

// The bytes of an access that are new to its launch, and those that return. A word returns if it is
// read after the launch wrote it, or written after it was read back.
struct Traffic {
  size_t distinct, returning;
};

struct Word {
  Visit writer, reader;
};

// Device or shared memory, with the last visits to each word.
struct Memory : Span {
  std::vector<Word> words;
  bool is_lent;  // to MPI

  Memory(char *start, size_t bytes)
      : Span{start, bytes}, words((bytes + WORD_BYTES - 1) / WORD_BYTES), is_lent(false) {}
};

Memory *device_memory_at(const void *address);         // or null
void check_inside(const void *address, size_t bytes);  // if it starts in device memory
void open_device_memory(bool is_open);
void lend_device_memory(Memory *memory, bool is_lent);

// threads.cu, for the thread that is running
extern Memory *block_memory;  // null outside a kernel
extern Span thread_stack;

// accesses.cu
struct Access {
  const void *instruction;
  const char *address;
  size_t bytes;
  bool writes;
  bool is_vector;  // one instruction moves all its bytes
};

void watch(const Access &access);
[[noreturn]] void refuse_access(const Access &access, const char *complaint);

// copies.cu
void check_for_copy(const Access &access);  // in shared memory
void check_copies_have_ended();

// races.cu
void begin_launch();
void begin_block();
void pass_barrier();
Traffic check_for_race(Memory *memory, const Access &access);

// traffic.cu
extern bool is_counting;
void begin_count();
void count_access(const Access &access, bool is_shared, Traffic traffic);
void count_warp_run(bool ends_in_shuffle);
void end_count(const Launch &launch);

}  // namespace emulator
