// Strategies that take a route for each direction. `none`, `naive`, `tiled` and `blas` are those
// that take the same for all three.
#pragma once

#include "sp/structs.h"

void routes_sweep(Solver *solver, int first, int last);

// Give the route, its variable and the strategy one name. Make and the studies find mixes by it.
#define ON_ONE_ROUTE(route)                                                             \
  .solver = STRUCTS_SOLVER, .layout = structs_layout, .right_side = structs_right_side, \
  .sweep = routes_sweep, .routes = {&(route), &(route), &(route)}

// `parts` are strategies on one route.
Strategy routes_mix(const char *name, const Strategy *const parts[AXES]);
