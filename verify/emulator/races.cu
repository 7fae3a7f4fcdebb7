// Finds a write and another access to one word that nothing orders: by two threads of a block with
// no barrier between them, or by two blocks of a launch. A shuffle orders no memory.
#include <cstdio>

#include "verify/emulator/internals.h"

using emulator::Visit;

namespace {

constexpr unsigned SEVERAL_THREADS = 0xFFFF;

// Blocks run one after another, so an interval's number also tells its launch and block.
uint64_t interval, launch_start, block_start;

// `first` is the first interval whose visits count: shared memory is new for each block.
bool is_by_other_block(Visit visit, uint64_t first) {
  return visit.interval >= first && visit.interval < block_start;
}

bool is_by_other_thread(Visit visit) {
  return visit.interval == interval && visit.thread != threadIdx.x;
}

[[noreturn]] void report(const emulator::Access &access, bool is_shared, const char *kind,
                         Visit other) {
  char text[128];
  snprintf(text, sizeof text, "races in %s memory with a %s by another %s",
           is_shared ? "shared" : "device", kind,
           other.interval == interval ? "thread, with no barrier between them" : "block");
  refuse_access(access, text);
}

}  // namespace

void emulator::begin_launch() { launch_start = interval + 1; }
void emulator::begin_block() { block_start = ++interval; }
void emulator::pass_barrier() { interval++; }

emulator::Traffic emulator::check_for_race(Memory *memory, const Access &access) {
  const bool is_shared = memory == block_memory;
  const uint64_t first = is_shared ? block_start : launch_start;
  auto check = [&](Visit other, const char *kind) {
    if (is_by_other_block(other, first) || is_by_other_thread(other)) {
      report(access, is_shared, kind, other);
    }
  };
  const size_t offset = access.address - memory->start;
  Traffic traffic = {};
  for (size_t n = offset / WORD_BYTES; n * WORD_BYTES < offset + access.bytes; n++) {
    Word &word = memory->words[n];
    check(word.writer, "write");
    if (access.writes) check(word.reader, "read");
    Visit &last = access.writes ? word.writer : word.reader;
    if (last.interval < first) {
      traffic.distinct += WORD_BYTES;
    } else if (!last.is_latest) {
      traffic.returning += WORD_BYTES;
    }
    (access.writes ? word.reader : word.writer).is_latest = false;
    // Of a word's readers, keep the one that most writes would race with.
    if (is_by_other_block(last, first)) continue;
    last = {interval, is_by_other_thread(last) ? SEVERAL_THREADS : threadIdx.x, true};
  }
  return traffic;
}
