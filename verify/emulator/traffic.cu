// Counts what a launch asks of the memory system. The lanes of a warp run one after another here;
// their nth visits to one instruction make one request, as if they ran in step.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <unordered_map>

#include "verify/emulator/internals.h"

using emulator::WORD_BYTES;

bool emulator::is_counting;

namespace {

// A line of the L1 cache, and also the width of all banks of shared memory together.
constexpr size_t LINE_BYTES = 128;

using Request = std::array<size_t, WARP>;  // each lane's address, or 0

struct Instruction {
  bool is_shared;
  size_t bytes;
  std::array<size_t, WARP> visits;
  std::vector<Request> requests;
};

std::unordered_map<const void *, Instruction> instructions;
std::vector<Instruction *> pending;

struct {
  size_t lines, wavefronts, shuffles, distinct_bytes, moved_bytes;
} counts;

// Replaces the lanes' addresses by the distinct units of memory that they touch, and returns the
// end of that list.
size_t *distinct_units(size_t *lanes, size_t *end, size_t unit) {
  end = std::remove(lanes, end, 0);
  for (size_t *lane = lanes; lane < end; lane++) *lane /= unit;
  std::sort(lanes, end);
  return std::unique(lanes, end);
}

size_t lines_of(Request &request) {
  return distinct_units(request.begin(), request.end(), LINE_BYTES) - request.begin();
}

// Counts the passes (wavefronts) that a request to shared memory takes. Doubles are served half a
// warp at a time, and pairs of doubles a quarter. In each pass a bank gives one value, to any
// number of lanes.
size_t wavefronts_of(Request &request, size_t bytes) {
  const size_t unit = std::max(bytes, WORD_BYTES), banks = LINE_BYTES / unit;
  size_t wavefronts = 0;
  for (size_t *group = request.begin(); group < request.end(); group += banks) {
    std::array<size_t, LINE_BYTES / WORD_BYTES> load = {};
    std::for_each(group, distinct_units(group, group + banks, unit),
                  [&](size_t value) { load[value % banks]++; });
    wavefronts += *std::max_element(load.begin(), load.end());
  }
  return wavefronts;
}

FILE *open_table() {
  const char *path = getenv("EMULATED_TRAFFIC");
  if (!path) return nullptr;
  FILE *file = fopen(path, "w");
  if (!file) emulator::refuse("cannot write %s", path);
  fputs("phase,kernel,blocks,threads,lines,wavefronts,shuffles,distinct_bytes,moved_bytes\n", file);
  return file;
}

FILE *table() {
  static FILE *file = open_table();
  return file;
}

}  // namespace

void emulator::begin_count() {
  is_counting = table() && *running_range();
  counts = {};
}

// The copy of a struct counts as one access for each number.
void emulator::count_access(const Access &access, bool is_shared, Traffic traffic) {
  Instruction &instruction = instructions[access.instruction];
  if (instruction.requests.empty()) pending.push_back(&instruction);
  instruction.is_shared = is_shared;
  instruction.bytes = access.is_vector ? access.bytes : std::min(access.bytes, sizeof(number));
  const unsigned lane = threadIdx.x % WARP;
  for (size_t offset = 0; offset < access.bytes; offset += instruction.bytes) {
    size_t visit = instruction.visits[lane]++;
    if (visit == instruction.requests.size()) instruction.requests.emplace_back();
    instruction.requests[visit][lane] = (size_t)access.address + offset;
  }
  if (is_shared) return;
  counts.distinct_bytes += traffic.distinct;
  counts.moved_bytes += traffic.distinct + traffic.returning;
}

void emulator::count_warp_run(bool ends_in_shuffle) {
  if (ends_in_shuffle) counts.shuffles += sizeof(number) / WORD_BYTES;  // one for each register
  for (Instruction *instruction : pending) {
    for (Request &request : instruction->requests) {
      if (instruction->is_shared) {
        counts.wavefronts += wavefronts_of(request, instruction->bytes);
      } else {
        counts.lines += lines_of(request);
      }
    }
    instruction->visits = {};
    instruction->requests.clear();
  }
  pending.clear();
}

void emulator::end_count(const Launch &launch) {
  if (!is_counting) return;
  fprintf(table(), "%s,%zu,%u,%d,%zu,%zu,%zu,%zu,%zu\n", running_range(),
          offset_in_program(launch.kernel), launch.blocks, launch.threads, counts.lines,
          counts.wavefronts, counts.shuffles, counts.distinct_bytes, counts.moved_bytes);
}
