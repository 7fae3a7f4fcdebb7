// Messages as NCCL's grouped sends and receives. They have a stream of their own, which two events
// tie to the kernels' stream.
#include <nccl.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "sp/cuda/launch.cuh"
#include "sp/kernels/carrier.h"

namespace {

ncclComm_t communicator;
cudaStream_t stream;
cudaEvent_t may_start, has_finished;
std::thread watcher;
std::atomic<bool> is_watching;

void check(ncclResult_t status, const char *call) {
  if (status == ncclSuccess) return;
  fail(EXIT_MACHINE, "NCCL: %s, in %s (%s)", ncclGetErrorString(status), call,
       ncclGetLastError(communicator));
}

#define CHECK_NCCL(function, ...) check(function(__VA_ARGS__), #function)

ncclResult_t asynchronous_error() {
  ncclResult_t error, status = ncclCommGetAsyncError(communicator, &error);
  return status == ncclSuccess ? error : status;
}

// After a network failure the stream never finishes, and any CUDA call may hang, even a launch. So
// a separate thread polls for NCCL's errors. It may not call MPI, so it ends only this process, and
// the launcher ends the other ranks.
void watch() {
  constexpr int PAUSE_MICROSECONDS = 50000;
  for (; is_watching; usleep(PAUSE_MICROSECONDS)) {
    ncclResult_t error = asynchronous_error();
    if (error == ncclSuccess) continue;
    fprintf(stderr, "sp: rank %d: NCCL: %s, while messages were under way (%s)\n", team_rank(),
            ncclGetErrorString(error), ncclGetLastError(communicator));
    _exit(EXIT_MACHINE);
  }
}

void stop_watching() {
  if (is_watching.exchange(false)) watcher.join();
}

// At the exit of a failed run, messages may still wait for their peers.
void abandon() {
  stop_watching();
  if (communicator) ncclCommAbort(communicator);
}

int version_code() {
  int code;
  CHECK_NCCL(ncclGetVersion, &code);
  return code;
}

const char *version() {
  static char text[48];
  int code = version_code();
  snprintf(text, sizeof text, "NCCL %d.%d.%d", code / 10000, code / 100 % 100, code % 100);
  return text;
}

void require_sharing(int ranks) {
  const char *allowed = getenv("NCCL_MULTI_RANK_GPU_ENABLE");
  if (version_code() >= NCCL_VERSION(2, 30, 0) && allowed && strcmp(allowed, "1") == 0) return;
  fail(EXIT_MACHINE,
       "--messages nccl: %d ranks share one GPU, which takes NCCL 2.30 or later (this is %s) and "
       "NCCL_MULTI_RANK_GPU_ENABLE=1 on every rank; or start one rank a GPU, or use --messages mpi",
       ranks, version());
}

void connect(int most_ranks_on_a_gpu) {
  if (most_ranks_on_a_gpu > 1) require_sharing(most_ranks_on_a_gpu);
  ncclUniqueId id = {};
  if (team_rank() == 0) CHECK_NCCL(ncclGetUniqueId, &id);
  team_broadcast(&id, sizeof id);
  CHECK_NCCL(ncclCommInitRank, &communicator, team_size(), id, team_rank());
  // The highest priority that the device has, or messages would queue behind a kernel's blocks.
  CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, SHRT_MIN));
  CHECK(cudaEventCreateWithFlags(&may_start, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&has_finished, cudaEventDisableTiming));
  is_watching = true;
  watcher = std::thread(watch);
  atexit(abandon);
}

void disconnect() {
  CHECK(cudaDeviceSynchronize());
  stop_watching();
  check(asynchronous_error(), "the last messages");
  team_barrier();  // a peer that still polls would see this rank's leaving as an error
  ncclComm_t old = communicator;
  communicator = nullptr;
  CHECK_NCCL(ncclCommDestroy, old);
}

void start(const Message *group, int count) {
  constexpr ncclDataType_t TYPE = BY_PRECISION(ncclDouble, ncclFloat);
  CHECK(cudaEventRecord(may_start));
  CHECK(cudaStreamWaitEvent(stream, may_start, 0));
  check(ncclGroupStart(), "ncclGroupStart");
  for (const Message *one = group; one < group + count; one++) {
    if (one->is_sent) {
      CHECK_NCCL(ncclSend, one->data, one->numbers, TYPE, one->rank, communicator, stream);
    } else {
      CHECK_NCCL(ncclRecv, one->data, one->numbers, TYPE, one->rank, communicator, stream);
    }
  }
  check(ncclGroupEnd(), "ncclGroupEnd");
  CHECK(cudaEventRecord(has_finished, stream));
}

void finish() { CHECK(cudaStreamWaitEvent(nullptr, has_finished, 0)); }

}  // namespace

const Carrier nccl_carrier = {start, finish, true, connect, disconnect, version};
