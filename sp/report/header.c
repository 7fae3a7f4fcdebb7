// The lines before the first step: the problem, and how and where it will run.
#include <stdio.h>
#include <string.h>

#include "common/team.h"
#include "sp/build_info.h"
#include "sp/report/report.h"
#include "sp/strategies/structs.h"

static void print_problem(const Run *run, bool has_ranks) {
  const Options *options = &run->options;
  const Problem *problem = &options->problem;
  printf("\n\n NAS Parallel Benchmarks %s SP Benchmark\n\n",
         has_ranks ? "3.4 --" : "(NPB3.4-OMP) -");
  puts(" This is an independent implementation, version " SP_VERSION ", and not NASA's code.");
  if (options->read_file) {
    printf(" Reading from input file %s\n", options->input_path);
  } else {
    puts(" No input file inputsp.data. Using compiled defaults");
  }
  if (options->has_problem_options) puts(" The command line overrides these");
  printf(" Size: %4dx%4dx%4d", problem->grid[X], problem->grid[Y], problem->grid[Z]);
  if (has_ranks) printf("  (class %s)", class_name_of(problem));
  printf("\n Iterations: %4d    dt: %s", problem->steps, has_ranks ? "" : " ");
  printf(problem->dt < 1e-6 ? "%11.4e\n" : "%11.7f\n", problem->dt);
  if (has_ranks) {
    printf(" Total number of processes: %6d\n\n", run_ranks(run));
  } else {
    printf(" Number of available threads: %5d\n\n", run->placement.places[0].threads);
  }
}

static void print_solver_and_layout(const Run *run) {
  const char *solver = run->method.strategy->solver, *layout = run_layout(run);
  const bool names_structs = strcmp(solver, COMMON_SOLVER) == 0;
  const bool is_planar = layout && run->method.layout == PLANAR_LAYOUT;
  printf(", with %s\n", names_structs && is_planar ? "the common line solver" : solver);
  if (is_planar) {
    puts(" Layout:     planar, with one array for each component");
  } else if (run->options.layout != AUTO_LAYOUT && !layout) {
    puts(" Layout:     its own, since --layout does not apply here");
  } else if (layout && !names_structs) {
    printf(" Layout:     %s\n", layout);
  }
}

static void print_tuning(const Run *run) {
  const Tuning *tuning = &run->tuning;
  if (tuning->steps) {
    printf(" Tuning:     took %s s, for %d step%s of each candidate. At best, a step took:\n",
           seconds_text(tuning->seconds).text, tuning->steps, plural(tuning->steps));
  } else {
    puts(" Tuning:     a run would time these, and take the fastest:");
  }
  for (const Candidate *own = tuning->candidates; own < tuning->candidates + tuning->count; own++) {
    const char *variant = run_variant(run, own->variant);
    printf("%13s%s", "", variant ? variant : run->method.strategy->name);
    if (run->method.strategy->uses_tile) printf(", tile %d", own->tile);
    if (tuning_tries_exchanges(tuning)) printf(", %s", exchange_at(own->exchange)->name);
    if (tuning->steps) printf(": %s s", seconds_text(own->step_seconds).text);
    puts("");
  }
}

static void print_method(const Run *run) {
  const Strategy *strategy = run->method.strategy;
  printf(" Back end:   %s (%s)\n", run->placement.backend.name, run->placement.reason);
  printf(" Strategy:   %s", strategy->name);
  if (strategy->uses_tile) printf(", tile %d", run->method.tile);
  if (strategy->uses_block) printf(", block %d", run->method.block);
  print_solver_and_layout(run);
  const char *variant = run_variant(run, run->method.variant), *asked = run->options.variant;
  if (variant) {
    printf(" Variant:    %s", variant);
    if (*asked && strcmp(asked, variant) != 0) printf(", since %s does not apply here", asked);
    puts("");
  }
  if (run->options.tune) print_tuning(run);
  if (run_library(run)) printf(" Library:    %s\n", run_library(run));
  char kernels[512];
  report_describe_kernels(run, kernels, sizeof kernels);
  printf(" Directions: %s\n", kernels);
  if (run_ranks(run) > 1) {
    printf(" Rank grid:  %dx%d along y and z; the strategy governs x%s%s\n", run->part.ranks[Y],
           run->part.ranks[Z], is_cut(&run->part, Y) ? "" : " and y",
           is_cut(&run->part, Z) ? "" : " and z");
  }
}

static void print_storage(const Run *run) {
  bool on_gpu = placement_is_on_gpu(&run->placement);
  printf(" Storage:    %s a rank%s, %.1f bytes a grid point\n", bytes_text(run->memory_bytes).text,
         on_gpu ? " on its GPU" : "",
         run->memory_bytes * run_ranks(run) / problem_points(&run->options.problem));
  if (!on_gpu || run_ranks(run) == 1) return;
  if (run->method.stages_messages) {
    printf(" Buffers:    staged through %s of pinned host memory a rank\n",
           bytes_text(run->staging_bytes).text);
  } else if (run->method.carrier == NCCL_CARRIER) {
    printf(" Messages:   carried by %s\n", run_nccl(run) ? run_nccl(run) : "NCCL");
  } else {
    puts(" Buffers:    sent straight from the GPU");
    if (!*build_info.hipcc && team_denies_gpu_buffers()) {
      puts(" WARNING: MPI says that it is not CUDA-aware; if it crashes, drop --direct-buffers");
    }
  }
}

void report_header(const Run *run) {
  print_problem(run, team_is_launched() || run_ranks(run) > 1);
  print_method(run);
  print_storage(run);
  if (run->options.action == RUN) {
    report_places(run);
    report_warnings(run);
  }
  report_too_few_threads(run);
  puts("");
  fflush(stdout);
}
