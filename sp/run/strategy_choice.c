#include "sp/run/strategy_choice.h"

#include <stdio.h>
#include <string.h>

#include "common/fail.h"
#include "common/text.h"
#include "sp/kernels/library.h"
#include "sp/solver/methods.h"
#include "sp/strategies/routes.h"

static const char *lack_of(const Strategy *strategy) {
  return strategy->lack ? strategy->lack() : NULL;
}

const Strategy *offered_strategy(int index, bool on_cpu) {
  for (int n = 0; strategy_at(n); n++) {
    const Route *route = strategy_at(n)->routes[X];
    if (on_cpu && route && route->calls_library && !library_for(true)) continue;
    if (!lack_of(strategy_at(n)) && index-- == 0) return strategy_at(n);
  }
  return NULL;
}

const Variant *offered_variant(int index, const Backend *backend) {
  return strategy_variant(strategy_named("fused", "--list-variants"), backend, index);
}

static const Strategy *find(const char *name, int length, bool in_mix, const char *where) {
  char list[512] = "";
  for (int n = 0; strategy_at(n); n++) {
    const Strategy *strategy = strategy_at(n);
    if (in_mix && !strategy->routes[X]) continue;
    if ((int)strlen(strategy->name) == length &&
        strncmp(strategy->name, name, (size_t)length) == 0) {
      if (lack_of(strategy)) {
        fail(EXIT_BAD_INPUT, "%s %s: %s", where, strategy->name, lack_of(strategy));
      }
      return strategy;
    }
    append(list, sizeof list, "%s%s", *list ? ", " : "", strategy->name);
  }
  fail(EXIT_BAD_INPUT, "%s: '%.*s' is not one of: %s%s", where, min_int(length, 80), name, list,
       in_mix ? ", which a direction can take" : "; or give three, as in tiled,none,none");
}

const Strategy *strategy_named(const char *text, const char *where) {
  if (!strchr(text, ',')) return find(text, (int)strlen(text), false, where);
  const Strategy *parts[AXES];
  const char *part = text;
  for (int axis = X; axis <= Z; axis++) {
    int length = (int)strcspn(part, ",");
    if (!part[length] != (axis == Z)) {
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
  char list[512] = "";
  const Variant *variant;
  for (int n = 0; (variant = strategy_variant(strategy, backend, n)); n++) {
    if (strcmp(variant->name, name) == 0) return n;
    append(list, sizeof list, "%s%s", n ? ", " : "", variant->name);
  }
  if (!*list) fail(EXIT_BAD_INPUT, "--variant: the strategy %s has no variants", strategy->name);
  fail(EXIT_BAD_INPUT, "--variant: '%.80s' is not one of: %s (on the %s back end)", name, list,
       backend->name);
}
