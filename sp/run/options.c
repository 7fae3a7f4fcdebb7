#include "sp/run/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/valid_names.h"
#include "sp/build_info.h"
#include "verify/verifier.h"

#define INPUT_FILE "inputsp.data"

// The name of choice `index`, or null past the last.
typedef const char *Choices(int index);

static const char *backend_names(int index) {
  static const char *const names[] = {"auto", "cuda", "cpu", "hip", NULL};
  return names[index];
}

static const char *exchange_names(int n) { return exchange_at(n) ? exchange_at(n)->name : NULL; }
static const char *isa_names(int n) { return n ? cpu_isa_name(n - 1) : "auto"; }

static int index_among(Choices *choices, const char *text) {
  for (int n = 0; choices(n); n++) {
    if (strcmp(choices(n), text) == 0) return n;
  }
  return -1;
}

static _Noreturn void refuse_choice(Choices *choices, const char *text, const char *where) {
  ValidNames valid = {0};
  for (int n = 0; choices(n); n++) valid_names_add(&valid, choices(n), text);
  valid_names_refuse(&valid, text, where, "");
}

static int choose(Choices *choices, const char *text, const char *where) {
  const int index = index_among(choices, text);
  if (index < 0) refuse_choice(choices, text, where);
  return index;
}

// Cuts "4x6" at each x. Returns the number of parts, or 0 if there are too many or too long.
static int split_sizes(const char *text, ShortText parts[AXES]) {
  for (int count = 0; count < AXES; count++) {
    size_t length = strcspn(text, "xX");
    if (length >= sizeof parts[count].text) return 0;
    snprintf(parts[count].text, sizeof parts[count].text, "%.*s", (int)length, text);
    if (!text[length]) return count + 1;
    text += length + 1;
  }
  return 0;
}

static void read_strategy(Options *options, const char *text, const char *where) {
  snprintf(options->strategy, sizeof options->strategy, "%s", strategy_named(text, where)->name);
}

static void read_grid(int grid[AXES], const char *text) {
  ShortText parts[AXES];
  int count = split_sizes(text, parts);
  if (count != 1 && count != AXES) {
    fail(EXIT_BAD_INPUT, "--grid: write N or NXxNYxNZ, as in 64x32x32, not '%.80s'", text);
  }
  for (int axis = 0; axis < AXES; axis++) {
    grid[axis] = read_side(parts[axis % count].text, "--grid");
  }
}

static void read_ranks(Options *options, const char *text) {
  ShortText parts[AXES];
  const int count = split_sizes(text, parts);
  int *ranks = options->ranks;
  if (count == 1) {
    options->rank_count = read_count(parts[0].text, "--ranks", "N", 1, MOST_RANKS);
    ranks[Y] = ranks[Z] = 0;
    return;
  }
  if (count != 2) fail(EXIT_BAD_INPUT, "--ranks: write PYxPZ, as in 2x4, or N, not '%.80s'", text);
  ranks[X] = 1;
  ranks[Y] = read_count(parts[0].text, "--ranks", "PY", 1, MOST_RANKS);
  ranks[Z] = read_count(parts[1].text, "--ranks", "PZ", 1, MOST_RANKS / ranks[Y]);
  options->rank_count = ranks[Y] * ranks[Z];
}

static int read_tile(const char *text, int largest_tile) {
  long value;
  const bool is_integer = parse_integer(text, &value);
  char list[128] = "";
  for (int tile = SMALLEST_TILE; tile <= largest_tile; tile *= 2) {
    if (is_integer && value == tile) return tile;
    append(list, sizeof list, "%s%d", *list ? ", " : "", tile);
  }
  fail(EXIT_BAD_INPUT, "--tile: '%.80s' is not one of: %s (up to %d on a GPU)", text, list,
       cuda_backend.largest_tile);
}

int options_tile(const Options *options, int largest_tile) {
  if (!options->tile) return largest_tile;
  char text[16];
  snprintf(text, sizeof text, "%d", options->tile);
  return read_tile(text, largest_tile);
}

typedef struct {
  const char *name, *value, *help;  // a switch has no value
} Option;

// An option is a row here, and a line of one of the two functions below. If it can change the time,
// record_case() has it too.
static const Option table[] = {
    {"--backend", "auto|cuda|hip|cpu",
     "auto takes a GPU if there is one; cuda and hip never fall back"},
    {"--device", "N", "the GPU, from 0; a node's further ranks take the next ones"},
    {"--transpose", "NAME|X,Y,Z",
     "a strategy from the list below, or one for each direction, as in tiled,none,none"},
    {"--layout", "NAME",
     "structs, planar, or auto: structs, except that fused picks its own (default)"},
    {"--tile", "N", "side of a tile: 8, 16, 32; on a CPU also 64, 128 (default: largest)"},
    {"--block", "N", "the planes that blocked takes at a time (default: by the cache)"},
    {"--variant", "NAME", "the form of fused's kernels, from --list-variants"},
    {"--tune", NULL, "first time the variants, tiles and exchanges, then run the fastest"},
    {"--grid", "NXxNYxNZ", "another grid, or N for a cube; at least 6 points a side"},
    {"--steps", "N", "another number of time steps"},
    {"--dt", "X", "another time step"},
    {"--repeat", "N", "N timed runs, each verified; reports the median and the range"},
    {"--timers", NULL, "time, bytes and bandwidth of each phase"},
    {"--json", "FILE", "also write the run's record"},
    {"--trace", "FILE", "also write a timeline of each rank's phases, for Perfetto"},
    {"--check", NULL, "first compare every step with the slow reference solver"},
    {"--exchange", "NAME", "how lines that cross ranks are solved, from the list below"},
    {"--messages", "mpi|nccl", "what carries messages between GPUs (default mpi)"},
    {"--ranks", "PYxPZ|N", "the rank grid; with N and --dry-run, the one that N would take"},
    {"--direct-buffers", NULL, "hand GPU memory to MPI, which must be CUDA-aware"},
    {"--stage-buffers", NULL, "send GPU data through pinned host memory (default)"},
    {"--isa", "NAME", "the CPU kernels: auto, avx512, avx2 or baseline"},
    {"--dry-run", NULL, "print the plan and its memory, and run nothing"},
    {"--list", NULL, "list the strategies"},
    {"--list-variants", NULL, "list fused's variants; with --backend, its own"},
    {"--help", NULL, "print this text"},
    {"--version", NULL, "print the version"}};

static bool is(const char *name, const char *option) { return strcmp(name, option) == 0; }

static void apply_switch(Options *options, const char *name) {
  if (is(name, "--tune")) options->tune = true;
  if (is(name, "--timers")) options->timers = true;
  if (is(name, "--check")) options->check = true;
  if (is(name, "--direct-buffers")) options->direct_buffers = true;
  if (is(name, "--stage-buffers")) options->direct_buffers = false;
  if (is(name, "--dry-run") && options->action == RUN) options->action = DRY_RUN;
  if (is(name, "--list")) options->action = LIST;
  if (is(name, "--list-variants")) options->action = LIST_VARIANTS;
  if (is(name, "--help")) options->action = HELP;
  if (is(name, "--version")) options->action = VERSION;
}

static void apply_value(Options *options, const char *name, const char *value) {
  if (is(name, "--backend")) options->backend = (BackendChoice)choose(backend_names, value, name);
  if (is(name, "--device")) options->device = read_count(value, name, "N", 0, LAST_DEVICE);
  if (is(name, "--transpose")) read_strategy(options, value, name);
  if (is(name, "--layout")) options->layout = choose(resident_layout_name, value, name);
  if (is(name, "--tile")) options->tile = read_tile(value, cpu_backend.largest_tile);
  if (is(name, "--block")) options->block = read_count(value, name, "N", 1, MOST_BLOCK_PLANES);
  if (is(name, "--variant")) snprintf(options->variant, sizeof options->variant, "%s", value);
  if (is(name, "--grid")) read_grid(options->problem.grid, value);
  if (is(name, "--steps")) options->problem.steps = read_steps(value, name);
  if (is(name, "--dt")) options->problem.dt = read_dt(value, name);
  if (is(name, "--repeat")) options->repeats = read_count(value, name, "N", 1, MOST_REPEATS);
  if (is(name, "--json")) options->json_path = value;
  if (is(name, "--trace")) options->trace_path = value;
  if (is(name, "--exchange")) options->exchange = choose(exchange_names, value, name);
  if (is(name, "--messages")) options->carrier = (CarrierName)choose(carrier_name, value, name);
  if (is(name, "--ranks")) read_ranks(options, value);
  if (is(name, "--isa")) options->isa = choose(isa_names, value, name) - 1;
}

static const char *option_names(int n) { return n < COUNT_OF(table) ? table[n].name : NULL; }

// Scripts pass the file's name to NASA's binary, which ignores its arguments.
static bool names_input_file(const char *argument) {
  const char *slash = strrchr(argument, '/');
  return *argument != '-' && strcmp(slash ? slash + 1 : argument, INPUT_FILE) == 0;
}

typedef struct {
  char name[96];
  const Option *option;  // null if there is none of that name
  const char *value;     // null if none was given
} Argument;

// Takes the argument at *n, with its value. Names must be given whole, since an abbreviation could
// stop working when an option is added.
static Argument next_argument(char **argv, int *n) {
  const char *word = is(argv[*n], "-h") ? "--help" : argv[*n], *equals = strchr(word, '=');
  const char *following = argv[++*n];
  Argument argument = {.value = equals ? equals + 1 : NULL};
  snprintf(argument.name, sizeof argument.name, "%.*s", (int)strcspn(word, "="), word);
  const int index = index_among(option_names, argument.name);
  if (index < 0) return argument;
  argument.option = &table[index];
  if (table[index].value && !equals && following && strncmp(following, "--", 2) != 0) {
    argument.value = argv[(*n)++];
  }
  return argument;
}

static void read_arguments(Options *options, char **argv) {
  for (int n = 1; argv[n];) {
    if (names_input_file(argv[n])) {
      options->input_path = is(argv[n], "./" INPUT_FILE) ? INPUT_FILE : argv[n];
      n++;
      continue;
    }
    const Argument argument = next_argument(argv, &n);
    const char *name = argument.name, *value = argument.value;
    if (!argument.option) refuse_choice(option_names, name, "options");
    if (!argument.option->value) {
      if (value) fail(EXIT_BAD_INPUT, "%s takes no value", name);
      apply_switch(options, name);
    } else if (value && *value) {
      apply_value(options, name, value);
    } else {
      fail(EXIT_BAD_INPUT, "%s needs a value: %s %s", name, name, argument.option->value);
    }
  }
}

Options options_preview(char **argv) {
  Options options = {0};
  for (int n = 1; argv[n];) {
    const Argument argument = next_argument(argv, &n);
    long gpu;
    if (!argument.value) {
      apply_switch(&options, argument.name);
    } else if (is(argument.name, "--backend")) {
      options.backend = is(argument.value, "cpu") ? CPU_BACKEND : AUTO_BACKEND;
    } else if (is(argument.name, "--device") && parse_integer(argument.value, &gpu)) {
      options.device = gpu >= 0 && gpu <= LAST_DEVICE ? (int)gpu : 0;
    }
  }
  return options;
}

// As in NPB, NPB_TIMER_FLAG decides if it is set. Otherwise a file timer.flag turns the timers on.
static bool timers_are_requested(void) {
  static const char *const words[] = {"", "on", "ON", "yes", "YES", "true", "TRUE"};
  const char *flag = getenv("NPB_TIMER_FLAG");
  if (!flag) return access("timer.flag", F_OK) == 0;
  for (int n = 0; n < COUNT_OF(words); n++) {
    if (strcmp(flag, words[n]) == 0) return true;
  }
  return *flag >= '1' && *flag <= '9';
}

static void complete_problem(Options *options) {
  Problem given = options->problem, *problem = &options->problem;
  *problem = class_named(build_info.class_name)->problem;
  options->read_file = problem_read_file(problem, options->input_path);
  if (!options->read_file && strcmp(options->input_path, INPUT_FILE) != 0) {
    fail(EXIT_BAD_INPUT, "%s: no such file", options->input_path);
  }
  if (given.grid[X]) memcpy(problem->grid, given.grid, sizeof given.grid);
  if (given.steps >= 0) problem->steps = given.steps;
  if (given.dt > 0) problem->dt = given.dt;
  options->has_problem_options = given.grid[X] || given.steps >= 0 || given.dt > 0;
}

Options options_read(char **argv) {
  Options options = {.problem.steps = -1,
                     .layout = AUTO_LAYOUT,
                     .exchange = -1,
                     .isa = -1,
                     .device = -1,
                     .repeats = 1,
                     .input_path = INPUT_FILE,
                     .timers = timers_are_requested()};
  read_strategy(&options, build_info.transpose, "TRANSPOSE");
  read_arguments(&options, argv);
  if (options.tune && (options.tile || *options.variant)) {
    fail(EXIT_BAD_INPUT, "--tune chooses the tile and the variant; drop it, or drop %s",
         options.tile ? "--tile" : "--variant");
  }
  if (options.device >= 0 && options.backend == CPU_BACKEND) {
    fail(EXIT_BAD_INPUT, "--device chooses a GPU; drop it, or drop --backend cpu");
  }
  options.has_json = options.json_path != NULL;
  options.has_trace = options.trace_path != NULL;
  if (options.action == RUN || options.action == DRY_RUN) complete_problem(&options);
  return options;
}

// The GPU's lists hold all names, and so serve for `auto` too.
static const Backend *listed_backend(BackendChoice choice) {
  return choice == CPU_BACKEND ? &cpu_backend : &cuda_backend;
}

void options_print_strategies(BackendChoice backend) {
  const Strategy *strategy;
  for (int n = 0; (strategy = offered_strategy(n, listed_backend(backend))); n++) {
    printf("%-10s %s\n", strategy->name, strategy->summary);
  }
}

void options_print_variants(const Options *options) {
  const Backend *backend = listed_backend(options->backend);
  const Variant *variant;
  for (int n = 0; (variant = backend_variant(backend, n)); n++) {
    printf("%-11s %s\n", variant->name, variant->summary);
  }
}

void options_print_help(void) {
  printf(
      "Usage: sp.%s.x [OPTION]... [[FOLDER/]inputsp.data]\n"
      "Runs NAS SP class %s, or the problem in ./inputsp.data. Options win over both.\n\n",
      build_info.class_name, build_info.class_name);
  for (int n = 0; n < COUNT_OF(table); n++) {
    int width = printf("  %s %s", table[n].name, table[n].value ? table[n].value : "");
    printf("%*s%s\n", 27 - width, "", table[n].help);
  }
  printf("\nStrategies (default %s):\n", build_info.transpose);
  options_print_strategies(AUTO_BACKEND);
  puts("\nExchanges (default: interface on GPUs, and a cost model's choice on CPUs):");
  for (int n = 0; exchange_at(n); n++) {
    printf("%-10s %s\n", exchange_at(n)->name, exchange_at(n)->summary);
  }
  puts(
      "\nExit status: 0 verified, or no reference to verify against; 1 wrong result;\n"
      "2 bad option or input file; 3 this machine cannot do it.");
}
