#include "sp/run/options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/valid_names.h"
#include "sp/build_info.h"
#include "sp/run/run.h"
#include "sp/solver/methods.h"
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

static _Noreturn void refuse_tile(const char *text, int largest_tile) {
  char list[128] = "";
  for (int tile = SMALLEST_TILE; tile <= largest_tile; tile *= 2) {
    append(list, sizeof list, "%s%d", *list ? ", " : "", tile);
  }
  fail(EXIT_BAD_INPUT, "--tile: '%.80s' is not one of: %s (up to %d on a GPU)", text, list,
       cuda_backend.largest_tile);
}

static int read_tile(const char *text, int largest_tile) {
  long value;
  if (!parse_integer(text, &value)) refuse_tile(text, largest_tile);
  for (int tile = SMALLEST_TILE; tile <= largest_tile; tile *= 2) {
    if (value == tile) return tile;
  }
  refuse_tile(text, largest_tile);
}

int options_tile(const Options *options, int largest_tile) {
  if (!options->tile) return largest_tile;
  char text[16];
  snprintf(text, sizeof text, "%d", options->tile);
  return read_tile(text, largest_tile);
}

static ShortText ranks_text(const int ranks[AXES]) {
  ShortText result;
  snprintf(result.text, sizeof result.text, "%dx%d", ranks[Y], ranks[Z]);
  return result;
}

#define CANNOT_CHANGE_TIME (void)0
#define SHARES_THE_KEY_ABOVE (void)0

// An option is a field of Options and a row here. After its help text, a row says how the value is
// read, and then what the option adds to the record's `case`: the value that ran, or null if it has
// no effect on this run. Studies pool runs whose cases are equal, so every row must either add
// a value or say why it adds none.
// clang-format off
#define OPTIONS(ROW)                                                                               \
  ROW(BACKEND, "--backend", "auto|cuda|hip|cpu",                                                   \
      "auto takes a GPU if there is one; cuda and hip never fall back",                            \
      options->backend = (BackendChoice)choose(backend_names, value, name),                        \
      json_string(json, "backend", run->placement.backend.name))                                   \
  ROW(DEVICE, "--device", "N", "the GPU, from 0; a node's further ranks take the next ones",       \
      options->device = read_count(value, name, "N", 0, LAST_DEVICE),                              \
      json_number(json, "device", on_cpu ? NAN : fmax(options->device, 0)))                        \
  ROW(STRATEGY, "--transpose", "NAME|X,Y,Z",                                                       \
      "a strategy from the list below, or one for each direction, as in tiled,none,none",          \
      read_strategy(options, value, name),                                                         \
      json_string(json, "transpose", method->strategy->name))                                      \
  ROW(LAYOUT, "--layout", "NAME",                                                                  \
      "structs, planar, or auto: structs, except that fused picks its own (default)",              \
      options->layout = (ResidentLayout)choose(resident_layout_name, value, name),                 \
      json_string(json, "layout", run_layout(run)))                                                \
  ROW(TILE, "--tile", "N", "side of a tile: 8, 16, 32; on a CPU also 64, 128 (default: largest)",  \
      options->tile = read_tile(value, cpu_backend.largest_tile),                                  \
      json_number(json, "tile", method->strategy->uses_tile ? (double)method->tile : NAN))         \
  ROW(BLOCK, "--block", "N", "the planes that blocked takes at a time (default: by the cache)",    \
      options->block = read_count(value, name, "N", 1, MOST_BLOCK_PLANES),                         \
      json_number(json, "block", method->strategy->uses_block ? (double)method->block : NAN))      \
  ROW(VARIANT, "--variant", "NAME", "the form of fused's kernels, from --list-variants",           \
      snprintf(options->variant, sizeof options->variant, "%s", value),                            \
      json_string(json, "variant", run_variant(run, method->variant)))                             \
  ROW(TUNE, "--tune", NULL, "first time the variants, tiles and exchanges, then run the fastest",  \
      options->tune = true,                                                                        \
      json_bool(json, "tune", options->tune))                                                      \
  ROW(GRID, "--grid", "NXxNYxNZ", "another grid, or N for a cube; at least 6 points a side",       \
      read_grid(options->problem.grid, value),                                                     \
      json_integers(json, "grid", options->problem.grid, AXES))                                    \
  ROW(STEPS, "--steps", "N", "another number of time steps",                                       \
      options->problem.steps = read_steps(value, name),                                            \
      json_number(json, "steps", options->problem.steps))                                          \
  ROW(DT, "--dt", "X", "another time step",                                                        \
      options->problem.dt = read_dt(value, name),                                                  \
      json_number(json, "dt", options->problem.dt))                                                \
  ROW(REPEAT, "--repeat", "N", "N timed runs, each verified; reports the median and the range",    \
      options->repeats = read_count(value, name, "N", 1, MOST_REPEATS),                            \
      json_number(json, "repeat", options->repeats))                                               \
  ROW(TIMERS, "--timers", NULL, "time, bytes and bandwidth of each phase",                         \
      options->timers = true,                                                                      \
      json_bool(json, "timers", options->timers))                                                  \
  ROW(JSON, "--json", "FILE", "also write the run's record",                                       \
      options->json_path = value,                                                                  \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(TRACE, "--trace", "FILE", "also write a timeline of each rank's phases, for Perfetto",       \
      options->trace_path = value,                                                                 \
      json_literal(json, "trace", options->has_trace ? "true" : "null"))                           \
  ROW(CHECK, "--check", NULL, "first compare every step with the slow reference solver",           \
      options->check = true,                                                                       \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(EXCHANGE, "--exchange", "NAME",                                                              \
      "how lines that cross ranks are solved, from the list below",                                \
      options->exchange = choose(exchange_names, value, name),                                     \
      json_string(json, "exchange", is_alone ? NULL : method->exchange->name))                     \
  ROW(MESSAGES, "--messages", "mpi|nccl", "what carries messages between GPUs (default mpi)",      \
      options->carrier = (CarrierName)choose(carrier_name, value, name),                           \
      json_string(json, "messages", is_alone ? NULL : carrier_name(method->carrier)))              \
  ROW(RANKS, "--ranks", "PYxPZ|N",                                                                 \
      "the rank grid; with N and --dry-run, the one that N would take",                            \
      read_ranks(options, value),                                                                  \
      json_string(json, "ranks", is_alone ? NULL : ranks_text(run->part.ranks).text))              \
  ROW(DIRECT, "--direct-buffers", NULL, "hand GPU memory to MPI, which must be CUDA-aware",        \
      options->direct_buffers = true,                                                              \
      json_string(json, "buffers", run_buffers(run)))                                              \
  ROW(STAGE, "--stage-buffers", NULL, "send GPU data through pinned host memory (default)",        \
      options->direct_buffers = false,                                                             \
      SHARES_THE_KEY_ABOVE)                                                                        \
  ROW(ISA, "--isa", "NAME", "the CPU kernels: auto, avx512, avx2 or baseline",                     \
      options->isa = choose(isa_names, value, name) - 1,                                           \
      json_string(json, "isa", on_cpu ? run->placement.own.device.isa : NULL))                     \
  ROW(DRY_RUN, "--dry-run", NULL, "print the plan and its memory, and run nothing",                \
      options->action = options->action == RUN ? DRY_RUN : options->action,                        \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(LIST, "--list", NULL, "list the strategies",                                                 \
      options->action = LIST,                                                                      \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(LIST_VARIANTS, "--list-variants", NULL, "list fused's variants; with --backend, its own",    \
      options->action = LIST_VARIANTS,                                                             \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(HELP, "--help", NULL, "print this text",                                                     \
      options->action = HELP,                                                                      \
      CANNOT_CHANGE_TIME)                                                                          \
  ROW(VERSION, "--version", NULL, "print the version",                                             \
      options->action = VERSION,                                                                   \
      CANNOT_CHANGE_TIME)
// clang-format on

#define AS_KEY(key, name, value, help, read, write) key##_OPTION,
#define AS_ROW(key, name, value, help, read, write) {name, value, help},
#define AS_READ(key, name, value, help, read, write) \
  case key##_OPTION:                                 \
    (read);                                          \
    break;
#define AS_WRITE(key, name, value, help, read, write) (write);

typedef enum { OPTIONS(AS_KEY) } Key;

static const struct { const char *name, *value, *help; } table[] = {OPTIONS(AS_ROW)};

static void apply(Options *options, Key key, const char *value) {
  const char *name = table[key].name;
  switch (key) { OPTIONS(AS_READ) }
}

void run_write_case(const Run *run, Json *json) {
  const Options *options = &run->options;
  const Method *method = &run->method;
  const bool on_cpu = run->placement.backend.uses_host_memory, is_alone = run_ranks(run) == 1;
  json_open(json, "case", '{');
  OPTIONS(AS_WRITE)
  json_close(json, '}');
}

static const char *option_names(int n) { return n < COUNT_OF(table) ? table[n].name : NULL; }

// Scripts pass the file's name to NASA's binary, which ignores its arguments.
static bool names_input_file(const char *argument) {
  const char *slash = strrchr(argument, '/');
  return *argument != '-' && strcmp(slash ? slash + 1 : argument, INPUT_FILE) == 0;
}

// Returns the option's index, or -1 if there is no such option. Names must be given whole, since an
// abbreviation could stop working when an option is added.
static int key_of(const char *name) {
  return strcmp(name, "-h") == 0 ? HELP_OPTION : index_among(option_names, name);
}

static bool can_be_a_value(const char *argument) { return strncmp(argument, "--", 2) != 0; }

static void read_arguments(Options *options, int argc, char **argv) {
  for (int n = 1; n < argc; n++) {
    if (names_input_file(argv[n])) {
      options->input_path = strcmp(argv[n], "./" INPUT_FILE) == 0 ? INPUT_FILE : argv[n];
      continue;
    }
    char name[96];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argv[n], "="), argv[n]);
    if (key_of(name) < 0) refuse_choice(option_names, name, "options");
    const Key key = (Key)key_of(name);
    const char *equals = strchr(argv[n], '='), *value = equals ? equals + 1 : "";
    if (!table[key].value && equals) fail(EXIT_BAD_INPUT, "%s takes no value", name);
    if (table[key].value && !equals && n + 1 < argc && can_be_a_value(argv[n + 1])) {
      value = argv[++n];
    }
    if (table[key].value && !*value) {
      fail(EXIT_BAD_INPUT, "%s needs a value: %s %s", name, name, table[key].value);
    }
    apply(options, key, value);
  }
}

static const char *last_value(int argc, char **argv, Key key, const char *value) {
  for (int n = 1; n < argc; n++) {
    if (strncmp(argv[n], table[key].name, strlen(table[key].name)) != 0) continue;
    const char *equals = strchr(argv[n], '=');
    if (equals || n + 1 < argc) value = equals ? equals + 1 : argv[n + 1];
  }
  return value;
}

int options_first_gpu(int argc, char **argv) {
  long gpu;
  bool is_number = parse_integer(last_value(argc, argv, DEVICE_OPTION, "0"), &gpu);
  return is_number && gpu >= 0 && gpu <= LAST_DEVICE ? (int)gpu : 0;
}

Action options_action(int argc, char **argv) {
  Options options = {.action = RUN};
  for (int n = 1; n < argc; n++) {
    const int key = key_of(argv[n]);
    if (key < 0) continue;
    if (!table[key].value) apply(&options, (Key)key, "");
    if (table[key].value && n + 1 < argc && can_be_a_value(argv[n + 1])) n++;
  }
  return options.action;
}

bool options_allow_gpu(int argc, char **argv) {
  const char *backend = last_value(argc, argv, BACKEND_OPTION, backend_names(AUTO_BACKEND));
  return strcmp(backend, backend_names(CPU_BACKEND)) != 0;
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

Options options_read(int argc, char **argv) {
  Options options = {.problem.steps = -1,
                     .layout = AUTO_LAYOUT,
                     .exchange = -1,
                     .isa = -1,
                     .device = -1,
                     .repeats = 1,
                     .input_path = INPUT_FILE,
                     .timers = timers_are_requested()};
  read_strategy(&options, build_info.transpose, "TRANSPOSE");
  read_arguments(&options, argc, argv);
  if (options.tune && (options.tile || *options.variant)) {
    fail(EXIT_BAD_INPUT, "--tune chooses the tile and the variant; drop it, or drop %s",
         table[options.tile ? TILE_OPTION : VARIANT_OPTION].name);
  }
  if (options.device >= 0 && options.backend == CPU_BACKEND) {
    fail(EXIT_BAD_INPUT, "--device chooses a GPU; drop it, or drop --backend cpu");
  }
  options.has_json = options.json_path != NULL;
  options.has_trace = options.trace_path != NULL;
  if (options.action == RUN || options.action == DRY_RUN) complete_problem(&options);
  return options;
}

void options_print_strategies(BackendChoice backend) {
  const Strategy *strategy;
  for (int n = 0; (strategy = offered_strategy(n, backend == CPU_BACKEND)); n++) {
    printf("%-10s %s\n", strategy->name, strategy->summary);
  }
}

// The CPU has only the default, so the GPU's list holds all names.
void options_print_variants(const Options *options) {
  const Backend *backend = options->backend == CPU_BACKEND ? &cpu_backend : &cuda_backend;
  const Variant *variant;
  for (int n = 0; (variant = offered_variant(n, backend)); n++) {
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
