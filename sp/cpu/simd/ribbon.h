// A ribbon is LANES neighbouring x lines of one plane: what one vector solves along x.
#pragma once

#include "sp/cpu/isa.h"
#include "sp/cpu/simd/rows.h"
#include "sp/formulas/residual.h"

typedef struct {
  int j, k;   // of its first line
  int lines;  // fewer than LANES at the end of a plane
} Ribbon;

// What the stencil hands to the x solve.
typedef struct {
  Five waves;
  Column column;
} Staged;

enum { RIMMED_LINES = LANES + 2 };

// A thread's working memory.
typedef struct {
  const PointJob *job;
  int vectors;       // in a line
  Derived *derived;  // [k % 3][line, from -1][vector, from -1]
  real *along_x;     // [vector]: own_dissipation()
  Staged *staged;    // [line][vector], with an odd pitch to spread it over the cache's sets
  LineRow *rows;
} ThreadScratch;

_Static_assert(sizeof(Staged) == STAGED_NUMBERS * sizeof(real) &&
                   sizeof(Derived) == DERIVED_NUMBERS * sizeof(real),
               "scratch.h sizes it");

INLINE ThreadScratch thread_scratch_in(void *memory, const PointJob *job) {
  const int nx = job->box.hi[X];
  ThreadScratch scratch = {.job = job, .vectors = divide_up(nx, LANES), .derived = memory};
  scratch.along_x = (real *)(scratch.derived + 3 * RIMMED_LINES * (scratch.vectors + 2));
  scratch.staged = (Staged *)(scratch.along_x + scratch.vectors);
  scratch.rows = (LineRow *)(scratch.staged + LANES * (scratch.vectors | 1));
  for (int v = 0; v < scratch.vectors; v++) {
    scratch.along_x[v] = own_dissipation((number)(v * LANES) + lane_numbers(), nx);
  }
  return scratch;
}

INLINE Staged *staged_line(const ThreadScratch *scratch, int line) {
  return scratch->staged + line * (scratch->vectors | 1);
}

// A bundle has the same layout in memory as a Five, so an x line is an array of Fives.
INLINE Five *bundles_of(const Field *field, int j, int k) {
  return (Five *)address(field, (Site){{0, j, k}, LANES, true}, 0);
}

// What to prefetch for later ribbons. Each pointer starts a contiguous run as long as a ribbon.
typedef struct {
  const Five *forcing, *state;  // what the next ribbon is first to read
  // A ribbon in the lowest plane of a slab reads four more planes of the state than the others do.
  // The four ribbons before it prefetch one plane each, and all others have null here.
  const Five *foot;
} Upcoming;

// Ribbons with the same j are worked on in order of rising k. Call this before the first of them.
void IN_ISA(start_ribbons)(const ThreadScratch *scratch, Ribbon first);
void IN_ISA(stage_ribbon)(const ThreadScratch *scratch, Ribbon ribbon, Upcoming upcoming);
void IN_ISA(solve_ribbon)(const ThreadScratch *scratch, Ribbon ribbon, Upcoming upcoming,
                          bool streams);
