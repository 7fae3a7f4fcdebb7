// NCCL's rules, over the team's messages. A send and its receive have the same count and type.
// Those between two ranks match in order. A group blocks its stream until all of it has matched,
// and for that time it owns its buffers. One rule is stricter than NCCL's: a group must match whole
// groups on the other ranks.
#include <nccl.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <utility>

#include "common/team.h"
#include "verify/emulator/internals.h"

struct ncclComm {
  bool is_open;
  std::atomic<ncclResult_t> error;
};

namespace {

struct Operation {
  Message message;
  std::vector<number> payload;

  size_t bytes() const { return message.numbers * sizeof(number); }
};

using Group = std::vector<Operation>;

ncclComm world;
Group forming;
bool is_grouping;

ncclResult_t outcome(bool is_valid, ncclResult_t otherwise = ncclInvalidArgument) {
  static long calls;
  if (++calls == emulator::setting("EMULATED_NCCL_FAILING_CALL", 0)) return ncclSystemError;
  return is_valid ? ncclSuccess : otherwise;
}

// What is to be sent is read now, and what is to be received is NaN until the end.
void begin(Group &group) {
  for (Operation &one : group) {
    one.payload.assign(one.message.data, one.message.data + one.message.numbers);
    if (!one.message.is_sent) memset(one.message.data, 0xFF, one.bytes());
  }
}

template <typename Describe>
void trade(Group &group, Describe describe) {
  std::vector<Message> messages;
  for (Operation &one : group) messages.push_back(describe(one));
  team_start_messages(messages.data(), (int)messages.size());
  team_finish_messages();
}

// Each receive tells its send what it expects, so a send too waits for its peer.
void match(Group &group) {
  std::vector<size_t> counts(group.size());
  trade(group, [&](const Operation &one) {
    size_t *count = &counts[&one - group.data()];
    *count = one.message.numbers;
    return Message{one.message.rank, !one.message.is_sent, (number *)count,
                   sizeof *count / sizeof(number)};
  });
  for (size_t n = 0; n < group.size(); n++) {
    if (counts[n] == group[n].message.numbers) continue;
    emulator::refuse("ncclSend of %zu numbers meets ncclRecv of %zu", group[n].message.numbers,
                     counts[n]);
  }
}

void end(Group &group) {
  static long groups;
  if (++groups == emulator::setting("EMULATED_NCCL_LOST_GROUP", 0)) {
    world.error = ncclRemoteError;
    while (true) pause();
  }
  match(group);
  trade(group, [](Operation &one) {
    return Message{one.message.rank, one.message.is_sent, one.payload.data(), one.payload.size()};
  });
  for (const Operation &one : group) {
    if (!one.message.is_sent) memcpy(one.message.data, one.payload.data(), one.bytes());
    if (memcmp(one.message.data, one.payload.data(), one.bytes()) != 0) {
      emulator::refuse("the buffer of an ncclSend changed while it was under way");
    }
  }
}

void launch_group() {
  auto group = std::make_shared<Group>(std::exchange(forming, {}));
  emulator::trace("messages");
  emulator::enqueue_beside([=] { begin(*group); }, [=] { end(*group); });
}

ncclResult_t post(Message message, ncclDataType_t type, ncclComm_t on, cudaStream_t stream) {
  ncclResult_t result = outcome(on == &world && world.is_open && stream && type == sizeof(number) &&
                                message.rank >= 0 && message.rank < team_size() &&
                                emulator::device_memory_at(message.data));
  if (result != ncclSuccess) return result;
  forming.push_back({message, {}});
  emulator::check_inside(message.data, forming.back().bytes());
  if (!is_grouping) launch_group();
  return ncclSuccess;
}

}  // namespace

const char *ncclGetErrorString(ncclResult_t result) {
  static const char *const texts[] = {"no error", "unhandled system error", "invalid argument",
                                      "invalid usage", "remote process exited or network error"};
  return texts[result];
}

const char *ncclGetLastError(ncclComm_t) { return "emulated"; }

ncclResult_t ncclGetVersion(int *version) {
  *version = (int)emulator::setting("EMULATED_NCCL_VERSION", NCCL_VERSION(2, 28, 9));
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  id->process = getpid();
  return outcome(true);
}

ncclResult_t ncclCommInitRank(ncclComm_t *communicator, int ranks, ncclUniqueId id, int rank) {
  auto *all = (ncclUniqueId *)team_gather(&id, sizeof id);
  bool is_shared = id.process && all[0].process == id.process;
  free(all);
  ncclResult_t result = outcome(is_shared && ranks == team_size() && rank == team_rank());
  world.is_open = result == ncclSuccess;
  *communicator = world.is_open ? &world : nullptr;
  return result;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *error) {
  *error = communicator->error;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  if (!std::exchange(communicator->is_open, false)) emulator::refuse("NCCL was closed twice");
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  return outcome(std::exchange(communicator->is_open, false));
}

ncclResult_t ncclGroupStart() {
  return outcome(!std::exchange(is_grouping, true), ncclInvalidUsage);
}

ncclResult_t ncclGroupEnd() {
  if (!forming.empty()) launch_group();
  return outcome(std::exchange(is_grouping, false), ncclInvalidUsage);
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return post({peer, true, (number *)data, count}, type, communicator, stream);
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return post({peer, false, (number *)data, count}, type, communicator, stream);
}
