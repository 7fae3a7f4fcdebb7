#include "sp/run/strategy_choice.h"

#include <stdio.h>
#include <string.h>

#include "common/fail.h"
#include "common/valid_names.h"
#include "sp/strategies/routes.h"

static const char *lack_of(const Strategy *strategy) {
  return strategy->lack ? strategy->lack() : NULL;
}

const Strategy *offered_strategy(int index, const Backend *backend) {
  for (int n = 0; strategy_at(n); n++) {
    const Route *route = strategy_at(n)->routes[X];
    // A build may have cuBLAS without OpenBLAS. The GPU's list serves for `auto`, and has both.
    if (backend->uses_host_memory && route && route->calls_library && !backend->blas) continue;
    if (!lack_of(strategy_at(n)) && index-- == 0) return strategy_at(n);
  }
  return NULL;
}

static const Strategy *find(const char *text, int length, bool in_mix, const char *where) {
  char name[STRATEGY_TEXT_SIZE];
  snprintf(name, sizeof name, "%.*s", length, text);
  ValidNames valid = {0};
  for (int n = 0; strategy_at(n); n++) {
    const Strategy *strategy = strategy_at(n);
    if (in_mix && !strategy->routes[X]) continue;
    if (strcmp(strategy->name, name) == 0) {
      if (lack_of(strategy)) {
        fail(EXIT_BAD_INPUT, "%s %s: %s", where, strategy->name, lack_of(strategy));
      }
      return strategy;
    }
    valid_names_add(&valid, strategy->name, name);
  }
  valid_names_refuse(
      &valid, name, where,
      in_mix ? ", which a direction can take" : "; or give three, as in tiled,none,none");
}

const Strategy *strategy_named(const char *text, const char *where) {
  if (!strchr(text, ',')) return find(text, (int)strlen(text), false, where);
  const Strategy *parts[AXES];
  const char *part = text;
  for (int axis = X; axis <= Z; axis++) {
    int length = (int)strcspn(part, ",");
    if (part[length] != (axis == Z ? '\0' : ',')) {
      fail(EXIT_BAD_INPUT,
           "%s: give one name, or one for each of x, y and z as in tiled,none,none, not '%.80s'",
           where, text);
    }
    parts[axis] = find(part, length, true, where);
    part += length + 1;
  }
  static char name[STRATEGY_TEXT_SIZE];
  static Strategy mix;
  snprintf(name, sizeof name, "%s", text);
  mix = routes_mix(name, parts);
  return &mix;
}

int variant_named(const char *name, const Strategy *strategy, const Backend *backend) {
  ValidNames valid = {0};
  const Variant *variant;
  for (int n = 0; (variant = strategy_variant(strategy, backend, n)); n++) {
    if (strcmp(variant->name, name) == 0) return n;
    valid_names_add(&valid, variant->name, name);
  }
  if (!*valid.list) {
    fail(EXIT_BAD_INPUT, "--variant: the strategy %s has no variants", strategy->name);
  }
  char remark[48];
  snprintf(remark, sizeof remark, " (on the %s back end)", backend->name);
  valid_names_refuse(&valid, name, "--variant", remark);
}
