// What the user asked for: the class's defaults, then inputsp.data, then the command line.
#pragma once

#include "sp/problem.h"

typedef enum { RUN, DRY_RUN, HELP, VERSION, LIST } Action;
typedef enum { AUTO_BACKEND, CUDA_BACKEND, CPU_BACKEND } BackendChoice;

enum { DEFAULT_TILE = 32, MOST_REPEATS = 1000 };

// Rank 0 reads these and sends them to the others as bytes, so choices are indices into tables.
typedef struct {
  Action action;
  Problem problem;
  bool read_file, has_problem_options;
  BackendChoice backend;
  int strategy, exchange;
  int isa;  // -1 for the best
  int tile, repeats;
  int ranks[AXES];  // 0 until chosen
  bool timers, check, stage_buffers;
  bool has_json;
  const char *json_path;  // valid on rank 0 alone
} Options;

Options options_read(int argc, char **argv);
void options_print_help(void);
void options_print_strategies(void);

// Fails, listing the choices, unless the tile is one that the back end has.
void options_check_tile(int tile, int largest_tile);
