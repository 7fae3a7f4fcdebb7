// The JSON record of a run, or the plan of a dry run. docs/record.md lists the keys.
#include <math.h>
#include <time.h>

#include "common/atomic_file.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/regions.h"
#include "common/simulation.h"
#include "common/team.h"
#include "sp/build_info.h"
#include "sp/report/report.h"

enum { SCHEMA = 1 };

static void put_form(Json *json, const Run *run, int variant, int tile) {
  json_number(json, "tile", run->method.strategy->uses_tile ? (double)tile : NAN);
  json_string(json, "variant", run_variant(run, variant));
}

static void put_tuning(Json *json, const Run *run) {
  const Tuning *tuning = &run->tuning;
  if (!json_open_if(json, "tuning", '{', tuning->count)) return;
  json_number(json, "seconds", tuning->seconds);
  json_number(json, "steps", tuning->steps);
  json_open(json, "candidates", '[');
  for (const Candidate *own = tuning->candidates; own < tuning->candidates + tuning->count; own++) {
    json_open(json, NULL, '{');
    put_form(json, run, own->variant, own->tile);
    json_string(json, "exchange", exchange_at(own->exchange)->name);
    json_number(json, "seconds_per_step", own->step_seconds);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_close(json, '}');
}

static void put_routes(Json *json, const Strategy *strategy) {
  if (!json_open_if(json, "routes", '[', strategy->routes[X])) return;
  for (int axis = X; axis <= Z; axis++) json_string(json, NULL, strategy->routes[axis]->name);
  json_close(json, ']');
}

static void put_plan(Json *json, const Run *run) {
  const Problem *problem = &run->options.problem;
  json_string(json, "class", class_name_of(problem));
  json_integers(json, "grid", problem->grid, AXES);
  json_number(json, "steps", problem->steps);
  json_number(json, "dt", problem->dt);
  json_string(json, "precision", BY_PRECISION("double", "single"));
  json_string(json, "backend", run->placement.backend.name);
  json_string(json, "backend_reason", run->placement.reason);
  json_string(json, "transpose", run->method.strategy->name);
  json_string(json, "layout", run_layout(run));
  put_routes(json, run->method.strategy);
  put_form(json, run, run->method.variant, run->method.tile);
  put_tuning(json, run);
  json_string(json, "blas", run_library(run));
  json_string(json, "exchange", run->method.exchange->name);
  json_string(json, "messages", carrier_name(run->method.carrier));
  json_string(json, "nccl", run_nccl(run));
  json_number(json, "ranks", run_ranks(run));
  json_integers(json, "rank_grid", &run->part.ranks[Y], 2);
  json_number(json, "threads", run->placement.places[0].threads);
  json_open(json, "local_axes", '[');
  for (int axis = X; axis <= Z; axis++) {
    if (!is_cut(&run->part, axis)) json_string(json, NULL, (char[]){axis_letter(axis), '\0'});
  }
  json_close(json, ']');
  char kernels[512];
  report_describe_kernels(run, kernels, sizeof kernels);
  json_string(json, "kernels", kernels);
  record_paths(json, run);
  json_number(json, "memory_bytes", run->memory_bytes);
  json_number(json, "staging_bytes", run->staging_bytes);
}

static void put_check(Json *json, const Check *check) {
  json_open(json, "check", '{');
  json_bool(json, "passed", !check->differs);
  json_number(json, "step", check->step);
  if (check->differs) {
    json_integers(json, "point", check->point, AXES);
    json_number(json, "component", check->component + 1);
    json_number(json, "computed", check->computed);
    json_number(json, "reference", check->expected);
  } else {
    json_number(json, "largest_difference", check->largest);
  }
  json_close(json, '}');
}

static void put_single_check(Json *json, const Run *run) {
  const double residual = single_tolerance(&run->options.problem, RESIDUAL);
  json_open(json, "single_check", '{');
  json_literal(json, "passed",
               run->verdict == UNSUCCESSFUL ? "false" : (isnan(residual) ? "null" : "true"));
  json_bool(json, "trial_passed", !run->fails_single_trial);
  json_number(json, "residual_tolerance", residual);
  json_number(json, "error_tolerance", single_tolerance(&run->options.problem, ERROR));
  json_close(json, '}');
}

static void put_results(Json *json, const Run *run) {
  static const char *const verdicts[] = {"successful", "not-performed", "unsuccessful"};
  json_numbers(json, "seconds", run->seconds, run->options.repeats);
  json_number(json, "mops", run_mops(run));
  json_numbers(json, "joules", run->joules, run->options.repeats);
  json_string(json, "energy_scope", isnan(run_joules(run)) ? NULL : run->energy_scope.text);
  json_string(json, "verification", verdicts[run->verdict]);
  json_open(json, "norms", '{');
  json_numbers(json, "residual", run->norms.of[RESIDUAL], COMPONENTS);
  json_numbers(json, "error", run->norms.of[ERROR], COMPONENTS);
  json_close(json, '}');
  if (IS_SINGLE) put_single_check(json, run);
  if (run->options.check) put_check(json, &run->check);
  json_number(json, "setup_seconds", run->setup_seconds);
  json_number(json, "verify_seconds", run->verify_seconds);
  json_number(json, "copy_gb_per_s", 1e-9 * run->copy_bandwidth);
  json_number(json, "peak_gflop_per_s", run->options.timers ? 1e-9 * run->peak_flops : NAN);
}

static void put_phases(Json *json, const char *key, const Run *run, bool are_timed) {
  const TeamPhases *all = &run->phases;
  json_open(json, key, '[');
  for (int n = 0; n < all->phases.count; n++) {
    const Phase *phase = &all->phases.of[n];
    json_open(json, NULL, '{');
    json_string(json, "name", phase->name);
    json_string(json, "kind", phase_kind_name(phase->kind));
    json_number(json, "calls", phase->calls);
    json_number(json, "bytes", phase->bytes);
    json_number(json, "flops", phase->flops);
    if (are_timed) {
      json_number(json, "seconds", phase->seconds);
      json_number(json, "seconds_min", all->fastest[n]);
      json_number(json, "seconds_max", all->slowest[n]);
      json_number(json, "copy_gb_per_s",
                  phase->kind == EXCHANGE ? NAN : 1e-9 * run->copy_bandwidths[n]);
    }
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void put_build(Json *json) {
  json_open(json, "build", '{');
  json_string(json, "class", build_info.class_name);
  json_string(json, "commit", build_info.commit);
  json_string(json, "date", compile_date().text);
  json_string(json, "cc", build_info.cc);
  json_string(json, "cc_version", build_info.cc_version);
  json_string(json, "cflags", build_info.cflags);
  json_string(json, "link_flags", build_info.link_flags);
  json_string(json, "nvcc", build_info.nvcc);
  json_string(json, "nvcc_version", build_info.nvcc_version);
  json_string(json, "nvcc_flags", build_info.nvcc_flags);
  json_string(json, "hipcc", build_info.hipcc);
  json_string(json, "hipcc_version", build_info.hipcc_version);
  json_string(json, "hipcc_flags", build_info.hipcc_flags);
  json_bool(json, "optimised", build_is_optimised());
  json_close(json, '}');
}

static void put_version(Json *json, const char *key, int major, int minor) {
  char text[32];
  snprintf(text, sizeof text, "%d.%d", major, minor);
  json_string(json, key, text);
}

static void put_gpu(Json *json, const Device *device) {
  if (!json_open_if(json, "gpu", '{', *device->gpu)) return;
  json_string(json, "name", device->gpu);
  json_string(json, "architecture", device->architecture);
  put_version(json, "compute_capability", device->capability / 10, device->capability % 10);
  json_number(json, "sm_clock_mhz", device->sm_clock_mhz);
  json_number(json, "memory_clock_mhz", device->memory_clock_mhz);
  json_number(json, "memory_bytes", (double)device->memory);
  json_number(json, "l2_cache_bytes", (double)device->l2_cache);
  put_version(json, "driver", device->driver / 1000, device->driver % 1000 / 10);
  put_version(json, "runtime", device->runtime / 1000, device->runtime % 1000 / 10);
  json_close(json, '}');
}

static void put_machine(Json *json, const Place *place) {
  json_open(json, "machine", '{');
  json_string(json, "host", place->host);
  json_string(json, "cpu", machine_processor().text);
  json_string(json, "isa", place->device.isa);
  json_string(json, "mpi", team_library());
  record_host_health(json, place);
  put_gpu(json, &place->device);
  json_close(json, '}');
}

static void put_placement(Json *json, const Place *places) {
  json_open(json, "placement", '[');
  for (int rank = 0; rank < team_size(); rank++) {
    const Place *place = &places[rank];
    char cpus[1024];
    cpus_text(&place->cpus, cpus, sizeof cpus);
    json_open(json, NULL, '{');
    json_number(json, "rank", rank);
    json_string(json, "host", place->host);
    json_string(json, "cpus", cpus);
    json_number(json, "cores", *cpus ? (double)cpus_count(&place->cores) : NAN);
    json_number(json, "threads", place->threads);
    json_literal(json, "bound", !*cpus ? "null" : (place->is_bound ? "true" : "false"));
    json_number(json, "numa_domains", place->numa_domains ? (double)place->numa_domains : NAN);
    json_number(json, "gpu", *place->device.gpu ? (double)place->device.index : NAN);
    json_string(json, "gpu_id", place->device.gpu_id);
    record_gpu_state(json, &place->gpu_state);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void put_conditions(Json *json, const Placement *placement) {
  const Place *over_quota = placement_over_quota(placement);
  json_bool(json, "threads_share_cores", placement->shares_cores);
  json_number(json, "cpu_quota", over_quota ? over_quota->quota.value : NAN);
  json_bool(json, "regions", regions_are_heard());
  json_number(json, "clock_tick", clock_tick());
  json_bool(json, "emulated", placement->places[0].device.is_emulated);
}

// What a run would find on rank 0's node, for a study to check before it begins.
static void put_node(Json *json, const Placement *placement) {
  json_open(json, "node", '{');
  json_number(json, "ranks", placement->own.ranks_on_node);
  json_number(json, "free_memory_bytes", machine_free_memory());
  json_bool(json, "is_crowded", placement->shares_cores || placement_over_quota(placement));
  json_close(json, '}');
}

static void put_occasion(Json *json) {
  char date[32];
  struct tm parts;
  strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
  json_string(json, "date", date);
  json_string(json, "job_id", machine_job_id());
}

void record_write(const Run *run, const char *path) {
  AtomicFile file;
  atomic_file_open(&file, path);
  Json *json = &(Json){.file = file.stream};
  json_open(json, NULL, '{');
  json_number(json, "schema", SCHEMA);
  json_string(json, "version", SP_VERSION);
  json_bool(json, "simulated", IS_SIMULATED);
  json_string(json, "simulated_network", simulated_network());
  record_case(json, run);
  put_plan(json, run);
  if (run->options.action == DRY_RUN) {
    json_bool(json, "dry_run", true);
    put_phases(json, "step_phases", run, false);
    put_node(json, &run->placement);
    record_offers(json, &run->placement.backend);
  } else {
    put_results(json, run);
    if (run->options.timers) put_phases(json, "phases", run, true);
    record_load(json, run);
    put_occasion(json);
    put_conditions(json, &run->placement);
    put_placement(json, run->placement.places);
  }
  put_machine(json, &run->placement.places[0]);
  put_build(json);
  json_close(json, '}');
  atomic_file_commit(&file);
}
