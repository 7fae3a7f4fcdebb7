// From the text of --transpose to a strategy: a name, or three as in tiled,none,none. The same for
// --variant.
#pragma once

#include "sp/solver/solver.h"

enum { STRATEGY_TEXT_SIZE = 96 };

// Fails, starting with `where`, unless this binary can run it. The result lasts until the next
// call.
const Strategy *strategy_named(const char *text, const char *where);

// The index of a strategy's variant. Fails, listing the choices, if this back end has none such.
int variant_named(const char *name, const Strategy *strategy, const Backend *backend);

// What this binary can run, as --list gives it; null past the last.
const Strategy *offered_strategy(int index, const Backend *backend);
