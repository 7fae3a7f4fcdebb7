#pragma once

#include <time.h>

#ifdef SIMULATED
double MPI_Wtime(void);  // only team_mpi.c is compiled with MPI's headers
static inline double clock_seconds(void) { return MPI_Wtime(); }
#else
// Wall-clock seconds from an arbitrary start, unaffected by changes of the date.
static inline double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif

#ifndef __cplusplus
double clock_tick(void);  // in seconds; 0 if no two readings are the same
// Returns NaN for a time that is too short for the clock, so that no rate is made from it.
double if_resolved(double seconds);
#endif
