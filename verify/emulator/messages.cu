// Stands between the solver and MPI, by the linker's --wrap. A CUDA-aware MPI may access a
// message's device memory while the message is under way. Giving device memory to any other MPI is
// an error.
#include "common/team.h"
#include "verify/emulator/internals.h"

namespace {

std::vector<emulator::Memory *> lent;

void lend(const number *buffer) {
  emulator::Memory *memory = emulator::device_memory_at(buffer);
  if (!memory) return;
  if (!emulator::setting("EMULATED_CUDA_AWARE", 0)) {
    emulator::refuse("MPI was given device memory, and EMULATED_CUDA_AWARE is not set");
  }
  emulator::lend_device_memory(memory, true);
  lent.push_back(memory);
}

void take_back() {
  for (emulator::Memory *memory : lent) emulator::lend_device_memory(memory, false);
  lent.clear();
}

}  // namespace

extern "C" {

void __real_team_start_messages(const Message *, int);
void __real_team_finish_messages();

void __wrap_team_start_messages(const Message *group, int count) {
  for (int n = 0; n < count; n++) lend(group[n].data);
  __real_team_start_messages(group, count);
}

void __wrap_team_finish_messages() {
  __real_team_finish_messages();
  take_back();
}
}
