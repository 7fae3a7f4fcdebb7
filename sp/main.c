// NAS SP. Only rank 0 reads input and writes output.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/atomic_file.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/launcher.h"
#include "common/simulation.h"
#include "common/team.h"
#include "sp/build_info.h"
#include "sp/report/report.h"
#include "verify/arithmetic.h"

static void print_information(const Options *options) {
  const Action action = options->action;
  if (action == HELP) options_print_help();
  if (action == LIST) options_print_strategies(options->backend);
  if (action == LIST_VARIANTS) options_print_variants(options);
  if (action == VERSION) {
    printf("sp %s, class %s, commit %s, %s, %s MPI%s\n", SP_VERSION, build_info.class_name,
           build_info.commit,
           *build_info.hipcc ? "with HIP" : (*build_info.nvcc ? "with CUDA" : "without CUDA"),
           team_library() ? "with" : "without", carrier_at(NCCL_CARRIER) ? ", with NCCL" : "");
  }
}

static void plan_only(Run *run) {
  if (team_rank() != 0) return;
  run_plan_all_ranks(run);
  report_header(run);
  report_plan(run);
}

static void benchmark(Run *run, double start_seconds) {
  Solver *solver = run_admit(run);
  if (run->options.tune) {
    solver = run_tune(run, solver);
    start_seconds += run->tuning.seconds;  // it is no part of the set-up
  }
  if (team_rank() == 0) report_header(run);
  run_measure(run, solver, start_seconds);
  if (team_rank() == 0) report_results(run);
  solver_free(solver);
}

static int plan_and_run(const Options *options, double start_seconds) {
  static Run run;
  require_honest_arithmetic();
  bool writes_record = team_rank() == 0 && options->has_json;
  bool writes_trace = team_rank() == 0 && options->has_trace;
  if (writes_record) atomic_file_try(options->json_path);
  if (writes_trace) atomic_file_try(options->trace_path);
  if (writes_record && writes_trace &&
      atomic_files_collide(options->json_path, options->trace_path)) {
    fail(EXIT_BAD_INPUT, "--json and --trace name the same file");
  }
  run_plan(&run, options);
  if (options->action == DRY_RUN) {
    plan_only(&run);
  } else {
    benchmark(&run, start_seconds);
  }
  if (writes_record) record_write(&run, options->json_path);
  // This comes last, so that its failure cannot lose the result.
  if (writes_trace && options->action == RUN) trace_write(&run, options->trace_path);
  return run.verdict == UNSUCCESSFUL ? EXIT_WRONG_RESULT : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  (void)argc;
  double start_seconds = clock_seconds();
  const Options preview = options_preview(argv);
  const Action action = preview.action;
  if (action == RUN && preview.backend != CPU_BACKEND) placement_claim_gpu(preview.device);
  if (action == RUN || action == DRY_RUN || IS_SIMULATED) {
    team_start(action == DRY_RUN);
  } else if (launcher_find().rank > 0) {
    return EXIT_SUCCESS;  // the first copy prints, and needs no MPI for that
  }
  Options options = {0};
  if (team_rank() == 0) options = options_read(argv);
  team_broadcast(&options, sizeof options);
  // If standard output is a closed pipe, the record and the trace must still be written.
  if (options.has_json || options.has_trace) signal(SIGPIPE, SIG_IGN);
  int status = EXIT_SUCCESS;
  if (options.action == RUN || options.action == DRY_RUN) {
    status = plan_and_run(&options, start_seconds);
  } else if (team_rank() == 0) {
    print_information(&options);
  }
  if (fflush(stdout) || ferror(stdout)) fail(EXIT_MACHINE, "cannot write to standard output");
  team_stop();
  return status;
}
