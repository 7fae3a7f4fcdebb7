#include "sp/report/record_offers.h"

#include "sp/run/strategy_choice.h"
#include "sp/solver/methods.h"

void record_offers(Json *json, const Backend *backend) {
  json_open(json, "offers", '{');
  json_open(json, "strategies", '[');
  const Strategy *strategy;
  for (int n = 0; (strategy = offered_strategy(n, backend->uses_host_memory)); n++) {
    json_string(json, NULL, strategy->name);
  }
  json_close(json, ']');
  json_open(json, "variants", '[');
  const Variant *variant;
  for (int n = 0; (variant = offered_variant(n, backend)); n++) {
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
