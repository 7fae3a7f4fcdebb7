// Strategies that take a route for each direction. `none`, `tiled` and the like take the same for
// all three.
#pragma once

#include "sp/strategies/structs.h"

void routes_sweep(Solver *solver, int first, int last);

// Fills in a strategy that takes the same route in all directions. The route, its C variable and
// the strategy must have the same name, since make and the studies use it to find what can be
// mixed.
#define ON_ONE_ROUTE(route)                                                                      \
  .solver = COMMON_SOLVER, .layout = structs_layout, .right_side = right_side_with_coefficients, \
  .sweep = routes_sweep, .routes = {&(route), &(route), &(route)}

// Builds a mix. Each of `parts` must be a strategy that is defined with ON_ONE_ROUTE.
Strategy routes_mix(const char *name, const Strategy *const parts[AXES]);
