// The contract between the solver and a back end.
#pragma once

#include "sp/kernels/blas.h"
#include "sp/kernels/variant.h"
#include "sp/problem/decomposition.h"

enum { TEXT_SIZE = 192, MARK_SLOTS = 1024, SMALLEST_TILE = 8 };

// A kernel may read, but not write, this many numbers past the end of any allocation. That is one
// SIMD vector of structs.
enum { READ_AHEAD = COMPONENTS * 64 / sizeof(number) };

// Kernels run in the order of their calls, and may return before they have finished.
typedef struct {
  void (*each_point)(PointKernel kernel, const PointJob *job);
  void (*copy)(const CopyJob *job);
  void (*solve_lines)(const LineJob *job);
  void (*condense)(const CondenseJob *job);
  void (*solve_interface)(const InterfaceJob *job);
  void (*pipeline)(const PipelineJob *job);
  void (*stream)(number *to, const number *from,
                 size_t numbers);  // optional: a copy with non-temporal stores
  // Keeps every arithmetic unit busy for a time that grows with `rounds`. Returns the operations.
  double (*multiply_add)(long rounds);
} Kernels;

typedef struct {
  // Zeroed. It consists of parts of `part` numbers, each of which the threads share out in order.
  number *(*allocate)(size_t numbers, size_t part);
  void (*release)(number *memory);
  number *(*allocate_staging)(size_t numbers);  // host memory; null if the host needs no copies
  void (*release_staging)(number *memory);
  void (*copy)(number *to, const number *from, size_t numbers);  // host or back end, either way
  void (*finish)(void);                                          // waits for all of the above
  // Notes the time in `slot`, unless that is negative. `phase` names the phase that begins here,
  // and is null if none does. Returns the host's time of the mark, or 0 for a negative slot.
  double (*mark)(int slot, const char *phase);
  double (*seconds_between)(int earlier_slot, int later_slot);
} Runtime;

// What cpu_open() or cuda_open() found. The GPU's entries are empty on the CPU back end, and the
// other way round.
typedef struct {
  char isa[16];
  char gpu[TEXT_SIZE], gpu_id[48], architecture[16], pci_address[32];
  int index, capability, sm_clock_mhz, memory_clock_mhz, driver, runtime;
  size_t memory, free_memory, l2_cache;
  bool shares_host_memory, is_emulated;
} Device;

typedef struct Backend Backend;
struct Backend {
  // Planning needs no device, and so works anywhere.
  const char *name;
  bool uses_host_memory;  // and the host's threads
  bool has_bricks;        // its kernels can address them
  int largest_tile;
  int cache_line;  // in numbers
  Layout (*solver_major)(Box box, int components, int axis, int cache_line);
  const Library *blas;  // null if this binary has none for it
  // The bytes of level 2 cache for a block of lines: a usual size, until the back end is opened.
  double block_cache;
  int multiprocessors;                 // of a GPU, likewise
  int right_side_flops, update_flops;  // for a point; the second if a solve updates the state
  // Its x solve takes lines that are neighbours along y together, so a box that is thin along y is
  // slow.
  bool needs_wide_boxes;
  bool caches_batches;  // an exchange's batch of lines stays in a cache between its phases
  KernelPath pipeline_path;
  bool times_later;                            // a mark's time is known only after a wait
  size_t (*line_scratch)(const LineJob *job);  // numbers
  size_t (*fused_scratch)(const FusedJob *job);
  size_t (*pipeline_scratch)(const Box *turned);
  KernelPath (*line_path)(const LineJob *job);  // optional
  // For whole lines, in any layout that `fused` takes.
  KernelPath (*fused_path)(const Backend *backend, const Decomposition *part, int axis);
  // The name of the variants' layout, or null if `fused` takes structs by default.
  const char *own_layout;
  const FusedVariant *variants;  // the default first, and one without a name last

  // Null until the back end is opened.
  const Kernels *kernels;
  const Runtime *runtime;
  // The bytes of last-level cache that each of a CPU's threads has to itself; 0 if unknown.
  double cache_share;
};

// Null just past the last.
static inline const Variant *backend_variant(const Backend *backend, int index) {
  const Variant *variant = &backend->variants[index].variant;
  return variant->name ? variant : NULL;
}

C_LINKAGE const Backend cpu_backend, cuda_backend;

// `isa` is one of cpu_isa_name(), or null for the best that this processor has.
C_LINKAGE Backend cpu_open(const char *isa, Device *device);
C_LINKAGE const char *cpu_isa_name(int index);  // null past the last

// The number of visible GPUs; if none, `reason` says why.
C_LINKAGE int cuda_count(char reason[TEXT_SIZE]);
C_LINKAGE Backend cuda_open(int index, Device *device);

// Makes a rank's GPU the current one, if it can. cuda_open() reports what is wrong with it.
C_LINKAGE void cuda_claim(int local_rank);
