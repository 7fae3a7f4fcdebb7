// A ribbon is RIBBON_LINES neighbouring x lines of one plane. It is worked on in patches, each one
// vector wide, so that all that a patch needs stays in the level 1 cache.
#pragma once

#include "sp/cpu/isa.h"
#include "sp/cpu/simd/packing.h"
#include "sp/cpu/simd/rows.h"

// Solved along x, a ribbon's lines fill X_VECTORS vectors.
enum { RIBBON_LINES = LANES > 8 ? LANES : 8, X_VECTORS = RIBBON_LINES / LANES };

typedef struct {
  int j, k;   // of its first line
  int lines;  // fewer than RIBBON_LINES at the end of a plane, and 0 if there is no such ribbon
} Ribbon;

// A vector of points of the state, whatever its layout, with what is derived from it.
typedef struct {
  Five u;
  Derived derived;
} Point;

// What the stencil leaves of a vector of points.
typedef struct {
  Five sum;       // the right-hand side so far, and in the end the waves along x
  Column column;  // of the matrices along x
} Staged;

typedef struct {
  Column of[RIBBON_LINES];
} PatchColumns;

// Non-temporal stores are fast only if they fill one cache line after another. So results wait
// here until there are enough patches for that.
typedef struct {
  Five of[RIBBON_LINES][LINE_VECTORS];
} Outbox;

// A vector of lines whose elimination or substitution has paused at the edge of a patch.
typedef struct {
  Front front;
  Five next, second;  // the last two unknowns that the substitution has found
  Row *rows;          // with two rows of zeros before the first
} PausedLines;

// One thread's working memory.
typedef struct {
  const PointJob *job;
  Packing packing;
  int vectors;   // in an x line
  bool streams;  // the results would not stay in the caches, and so are stored past them
  // The patch at hand and its two neighbours along x take turns here, each with a rim along y.
  Point window[3][HALO + RIBBON_LINES + HALO];
  Staged staged[RIBBON_LINES];
  union {
    struct {
      Outbox after_x, after_y;  // waves
    };
    struct {
      Outbox unsolved, coefficients;
    };
  };
  PausedLines along_x[X_VECTORS];
  // These have an entry for each patch of a ribbon. They are null unless y is solved in planes.
  PausedLines *along_y;
  PatchColumns *y_columns;
} Workspace;

INLINE ptrdiff_t start_of(const Field *field, Ribbon ribbon) {
  const Layout *layout = &field->layout;
  return layout->origin + ribbon.j * layout->stride[Y] + ribbon.k * layout->stride[Z];
}

// The place of a patch in a line of an Outbox.
INLINE int outbox_place(int vector) { return vector & (LINE_VECTORS - 1); }

// Both form a ribbon's right-hand side, and meanwhile prefetch for the ribbon that comes next. The
// first stores it, with the coefficients. The second hands each patch to eliminate_patch().
void IN_ISA(store_ribbon)(Workspace *work, Ribbon ribbon, Ribbon next);
void IN_ISA(eliminate_ribbon)(Workspace *work, Ribbon ribbon, Ribbon next);

// The room for the eliminated rows, in numbers, and the call that lays them out in it.
size_t IN_ISA(ribbon_scratch)(const Box *box, bool solves_y);
void IN_ISA(lay_out_ribbon_scratch)(Workspace *work, void *scratch, bool solves_y);

void IN_ISA(eliminate_patch)(Workspace *work, int lines, int vector);

// Substitutes in the ribbon that has been eliminated along x, and stores it.
void IN_ISA(finish_ribbon)(Workspace *work, Ribbon ribbon);

// Substitutes likewise, but hands the ribbon on to the elimination along y. That needs the room
// that the substitution of the plane below frees, so this also substitutes and stores `below`.
// Either may have no lines.
void IN_ISA(pass_ribbon_to_y)(Workspace *work, Ribbon ribbon, Ribbon below);
