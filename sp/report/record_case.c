// The options in a record: those that ran, and those that a dry run offers.
#include <math.h>
#include <stdio.h>

#include "sp/report/report.h"

// Studies pool runs whose cases are equal. So each option that can change the time has a key, with
// the value that ran, or null if it has no effect on this run.
void record_case(Json *json, const Run *run) {
  const Options *options = &run->options;
  const MethodSettings *method = &run->method;
  const bool on_gpu = placement_is_on_gpu(&run->placement), is_alone = run_ranks(run) == 1;
  char ranks[32];
  snprintf(ranks, sizeof ranks, "%dx%d", run->part.ranks[Y], run->part.ranks[Z]);
  json_open(json, "case", '{');
  json_string(json, "backend", run->placement.backend.name);
  json_number(json, "device", on_gpu ? fmax(options->device, 0) : NAN);
  json_string(json, "transpose", method->strategy->name);
  json_string(json, "layout", run_layout(run));
  json_number(json, "tile", method->strategy->uses_tile ? (double)method->tile : NAN);
  json_number(json, "block", method->strategy->uses_block ? (double)method->block : NAN);
  json_string(json, "variant", run_variant(run, method->variant));
  json_bool(json, "tune", options->tune);
  json_integers(json, "grid", options->problem.grid, AXES);
  json_number(json, "steps", options->problem.steps);
  json_number(json, "dt", options->problem.dt);
  json_number(json, "repeat", options->repeats);
  json_bool(json, "timers", options->timers);
  json_literal(json, "trace", options->has_trace ? "true" : "null");
  json_string(json, "exchange", is_alone ? NULL : method->exchange->name);
  json_string(json, "messages", is_alone ? NULL : carrier_name(method->carrier));
  json_string(json, "ranks", is_alone ? NULL : ranks);
  json_string(json, "buffers", run_buffers(run));
  json_string(json, "isa", on_gpu ? NULL : run->placement.own.device.isa);
  json_close(json, '}');
}

void record_offers(Json *json, const Backend *backend) {
  json_open(json, "offers", '{');
  json_open(json, "strategies", '[');
  const Strategy *strategy;
  for (int n = 0; (strategy = offered_strategy(n, backend)); n++) {
    json_string(json, NULL, strategy->name);
  }
  json_close(json, ']');
  json_open(json, "variants", '[');
  const Variant *variant;
  for (int n = 0; (variant = backend_variant(backend, n)); n++) {
    json_string(json, NULL, variant->name);
  }
  json_close(json, ']');
  json_open(json, "exchanges", '[');
  for (int n = 0; exchange_at(n); n++) json_string(json, NULL, exchange_at(n)->name);
  json_close(json, ']');
  json_open(json, "messages", '[');
  if (team_library()) json_string(json, NULL, carrier_name(MPI_CARRIER));
  if (carrier_at(NCCL_CARRIER)) json_string(json, NULL, carrier_name(NCCL_CARRIER));
  json_close(json, ']');
  json_bool(json, "binding", true);
  json_close(json, '}');
}
