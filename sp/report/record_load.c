#include "sp/report/record_load.h"

#include "common/simulation.h"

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
