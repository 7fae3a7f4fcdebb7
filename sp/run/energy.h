// The joules of the timed region, from the counters of CPU packages and GPUs.
#pragma once

#include "sp/solver/solver.h"

typedef struct {
  char text[128];        // what is counted; empty if nothing is
  char unreadable[96];   // the first counter that is there and cannot be read, if any
  double least_seconds;  // a shorter run would see too few updates of a counter
  double busy_share;     // of the time from the first repetition to the last, if that was measured
} EnergyScope;

// The power over several repetitions stands for that of their steps only if these fill this share.
static const double LEAST_BUSY_SHARE = 0.75;

typedef struct Meter Meter;

// All ranks call these together. The GPU must be under gpu_watch(). free() the meter.
Meter *meter_open(const Device *device, EnergyScope *scope);
void meter_start(Meter *meter, const Solver *solver);
double meter_stop(Meter *meter, double seconds);  // of all ranks; NaN if unknown, and never 0

// Call this between steps. It reads the counters only often enough to see each wrap-around.
void meter_follow(Meter *meter);
