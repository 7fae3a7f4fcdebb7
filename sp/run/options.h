// What the user asked for: the class's defaults, then inputsp.data, then the command line.
#pragma once

#include "sp/problem/problem.h"
#include "sp/run/strategy_choice.h"

typedef enum { RUN, DRY_RUN, HELP, VERSION, LIST, LIST_VARIANTS } Action;
typedef enum { AUTO_BACKEND, CUDA_BACKEND, CPU_BACKEND, HIP_BACKEND } BackendChoice;

enum { MOST_REPEATS = 1000, LAST_DEVICE = 1023, MOST_BLOCK_PLANES = 1000000 };

// Rank 0 reads these and sends them to the others as bytes, so the pointers are valid only on rank
// 0.
typedef struct {
  Action action;
  Problem problem;
  bool read_file, has_problem_options;
  BackendChoice backend;
  char strategy[STRATEGY_TEXT_SIZE];
  ResidentLayout layout;
  char variant[STRATEGY_TEXT_SIZE];  // empty for the default
  int exchange;                      // -1 for the default
  CarrierName carrier;
  int isa;     // -1 for the best
  int tile;    // 0 for the default
  int block;   // likewise
  int device;  // the GPU of a node's first rank; -1 if not given
  int repeats;
  int rank_count;   // 0 for as many as were launched
  int ranks[AXES];  // 0 until chosen
  bool timers, check, tune, direct_buffers;
  bool has_json, has_trace;
  const char *input_path, *json_path, *trace_path;  // valid on rank 0 alone
} Options;

// `argv` ends with a null, as main()'s does.
Options options_read(char **argv);

// What every rank needs before MPI starts: the action, whether the back end is the CPU, and the
// device. It never fails, since only rank 0 is to complain.
Options options_preview(char **argv);

void options_print_help(void);
void options_print_strategies(BackendChoice backend);
void options_print_variants(const Options *options);

// The tile asked for, or else the largest. Fails, listing the choices, if it is too large.
int options_tile(const Options *options, int largest_tile);
