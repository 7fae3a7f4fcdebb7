// The keys of a record that may explain a slow run.
#include "sp/report/report.h"

#include <math.h>

#include "common/simulation.h"

static void record_core_kinds(Json *json) {
  CpuSet kinds[MOST_CORE_KINDS];
  const int count = machine_core_kinds(kinds);
  json_open(json, "core_kinds", '[');
  for (int kind = 0; kind < count; kind++) {
    char cpus[1024];
    cpus_text(&kinds[kind], cpus, sizeof cpus);
    json_string(json, NULL, cpus);
  }
  json_close(json, ']');
}

void record_host_health(Json *json, const Place *place) {
  const int cpu = cpus_first(&place->cpus);
  json_string(json, "kernel", machine_kernel().text);
  json_string(json, "governor", machine_governor(cpu).text);
  json_number(json, "load", place->load);
  json_number(json, "memory_bytes", machine_memory());
  json_number(json, "numa_nodes", machine_numa_nodes());
  json_string(json, "transparent_huge_pages", machine_huge_pages().text);
  json_string(json, "memory_policy", machine_memory_policy().text);
  record_core_kinds(json);
  json_open(json, "cache_bytes", '{');
  Cache cache;
  for (int n = 0; machine_cache(cpu, n, &cache); n++) json_number(json, cache.name, cache.bytes);
  json_close(json, '}');
}

void record_gpu_state(Json *json, const GpuState *state) {
  // The reasons are in the order of NVML's bits. The first bit is left out: it says that the GPU is
  // idle, as it may be once the steps have ended.
  static const char *const reasons[] = {
      NULL,      "application clocks", "power cap",   "hardware slowdown", "sync boost",
      "thermal", "hardware thermal",   "power brake", "display clocks"};
  const bool is_known = state->sm_clock_mhz || state->memory_clock_mhz || state->knows_throttling;
  if (!json_open_if(json, "gpu_state", '{', is_known)) return;
  json_number(json, "sm_clock_mhz", state->sm_clock_mhz ? (double)state->sm_clock_mhz : NAN);
  json_number(json, "memory_clock_mhz",
              state->memory_clock_mhz ? (double)state->memory_clock_mhz : NAN);
  if (json_open_if(json, "throttling", '[', state->knows_throttling)) {
    for (int bit = 1; bit < COUNT_OF(reasons); bit++) {
      if (state->throttling >> bit & 1) json_string(json, NULL, reasons[bit]);
    }
    if (state->throttling >> COUNT_OF(reasons)) json_string(json, NULL, "other");
    json_close(json, ']');
  }
  json_close(json, '}');
}

static void put_list(Json *json, const char *key, const double *values, int count) {
  if (IS_SIMULATED) {
    json_literal(json, key, "null");  // its ranks take turns in one thread
  } else {
    json_numbers(json, key, values, count);
  }
}

void record_load(Json *json, const Run *run) {
  double cpu_seconds[MOST_REPEATS], switches[MOST_REPEATS];
  for (int n = 0; n < run->options.repeats; n++) {
    cpu_seconds[n] = run->loads[n].cpu_seconds;
    switches[n] = run->loads[n].involuntary_switches;
  }
  put_list(json, "cpu_seconds", cpu_seconds, run->options.repeats);
  put_list(json, "involuntary_switches", switches, run->options.repeats);
  json_bool(json, "contended", run_contention(run) > 0);
}
