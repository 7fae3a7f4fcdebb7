// The solves that take a ribbon from the stencil while it is still in the cache.
//
// Along x, squares of LANES points of LANES lines are transposed in registers, on the way into the
// elimination and out of the substitution. Along y, the eliminated rows of a whole plane stay in
// the thread's own memory, until the substitution takes them while the next plane goes by.
#include <string.h>

#include "sp/cpu/simd/ribbon.h"

enum { STAGED_VECTORS = sizeof(Staged) / sizeof(real) };

static int x_rows(const Box *box) { return HALO + (int)round_up((size_t)box->hi[X], LANES); }

static int y_rows(const Box *box) { return HALO + box_extent(box, Y); }

size_t IN_ISA(ribbon_scratch)(const Box *box, bool solves_y) {
  const size_t y_vectors = solves_y ? (size_t)divide_up(box->hi[X], LANES) : 0;
  const size_t rows = X_VECTORS * (size_t)x_rows(box) + y_vectors * (size_t)y_rows(box) + HALO;
  return (rows * sizeof(Row) + y_vectors * (sizeof(PausedLines) + sizeof(PatchColumns))) /
         sizeof(number);
}

// The rows past the end of an x line are zero. A y line has rows of zeros at both ends, since it
// starts at either.
void IN_ISA(lay_out_ribbon_scratch)(Workspace *work, void *scratch, bool solves_y) {
  const Box *box = &work->job->box;
  Row *rows = scratch;
  for (int v = 0; v < X_VECTORS; v++, rows += x_rows(box)) {
    memset(rows, 0, sizeof(Row[HALO]));
    memset(rows + x_rows(box) - LANES, 0, sizeof(Row[LANES]));
    work->along_x[v].rows = rows + HALO;
  }
  if (!solves_y) return;
  work->along_y = (PausedLines *)(rows + (ptrdiff_t)work->vectors * y_rows(box) + HALO);
  work->y_columns = (PatchColumns *)(work->along_y + work->vectors);
  for (int v = 0; v < work->vectors; v++, rows += y_rows(box)) {
    memset(rows, 0, sizeof(Row[HALO]));
    work->along_y[v].rows = rows + HALO;
  }
  memset(rows, 0, sizeof(Row[HALO]));
}

// Copies what lasts from start_row() to end_row(), a value at a time, so that it stays in
// registers.
INLINE void keep_front(Front *to, const Front *from) {
  UNROLL
  for (int n = 0; n < MATRICES; n++) {
    to->last[n].lower = from->last[n].lower;
    to->last[n].upper.second = from->last[n].upper.second;
    to->coming_lower[n] = from->coming_lower[n];
  }
}

INLINE void resume_at(int row, Front *front, const PausedLines *lines) {
  static const Front zeros;
  keep_front(front, row ? &lines->front : &zeros);
}

// `step` leads from a row to the next in memory.
INLINE void eliminate_row(Front *front, Row *own, int step, number weight, Column column,
                          Five waves) {
  end_row(front, own - step, own - 2 * step, column);
  start_row(front, own, own - step, own - 2 * step, weight, column, &waves);
  forget_loaded_values();
}

INLINE void pause_before(Row *next, int step, Front *front, PausedLines *lines, bool is_at_end) {
  if (is_at_end) end_row(front, next - step, next - 2 * step, boundary_column());
  keep_front(&lines->front, front);
}

INLINE void eliminate_square(const Band *band, PausedLines *lines, const Staged *staged,
                             int first) {
  Staged turned[LANES];
  UNROLL
  for (int n = 0; n < STAGED_VECTORS; n++) {
    real square[LANES];
    load_transposed(square, (const number *)staged + n * LANES, STAGED_VECTORS * LANES);
    UNROLL
    for (int row = 0; row < LANES; row++) ((real *)&turned[row])[n] = square[row];
  }
  const int count = min_int(LANES, band->rows - first);
  Row *own = lines->rows + first;
  Front front;
  resume_at(first, &front, lines);
#pragma GCC unroll 1
  for (int n = 0; n < count; n++, own++) {
    eliminate_row(&front, own, 1, diagonal_weight(band, first + n), turned[n].column,
                  turned[n].sum);
  }
  pause_before(own, 1, &front, lines, first + count == band->rows);
}

void IN_ISA(eliminate_patch)(Workspace *work, int lines, int vector) {
  for (int v = 0; v * LANES < lines; v++) {
    eliminate_square(&work->job->constants.band[X], &work->along_x[v], work->staged + v * LANES,
                     vector * LANES);
  }
}

// Leaves a patch's waves in `after_x`.
static void substitute_x(Workspace *work, Ribbon ribbon, int vector) {
  for (int v = 0; v * LANES < ribbon.lines; v++) {
    PausedLines *lines = &work->along_x[v];
    const Row *rows = lines->rows + vector * LANES;
    if (vector == work->vectors - 1) lines->next = lines->second = five_zeros();
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      real next = lines->next.c[m], second = lines->second.c[m], square[LANES];
      UNROLL
      for (int row = LANES - 1; row >= 0; row--) {
        square[row] = backward(rows[row].upper[matrix_of_wave(m)], rows[row].y.c[m], next, second);
        second = next;
        next = square[row];
      }
      lines->next.c[m] = next;
      lines->second.c[m] = second;
      transpose(square);
      UNROLL
      for (int line = 0; line < LANES; line++) {
        work->after_x.of[v * LANES + line][outbox_place(vector)].c[m] = square[line];
      }
    }
  }
}

// An outbox on its way into the right-hand side.
typedef struct {
  const Outbox *waves;
  number *to;
  int line, lines;  // the next to be stored, and their number
} Delivery;

INLINE Delivery delivery_of(const Outbox *waves, const Workspace *work, Ribbon ribbon, int vector) {
  const Field *rhs = &work->job->rhs;
  const ptrdiff_t x = steps_in(&rhs->layout, work->packing).to[X];
  return (Delivery){waves, rhs->data + start_of(rhs, ribbon) + vector * x, 0, ribbon.lines};
}

INLINE void deliver_line(Packing packing, const Workspace *work, Delivery *delivery, int axis) {
  const Steps steps = steps_in(&work->job->rhs.layout, packing);
  const int line = delivery->line++;
  Five merged[LINE_VECTORS];
  UNROLL
  for (int v = 0; v < LINE_VECTORS; v++) {
    merged[v] = merge_waves(delivery->waves->of[line][v], axis);
  }
  put_packed(delivery->to + line * steps.to[Y], steps, merged, work->streams);
}

INLINE void deliver_rest(Packing packing, const Workspace *work, Delivery delivery, int axis) {
  while (delivery.line < delivery.lines) deliver_line(packing, work, &delivery, axis);
}

void IN_ISA(finish_ribbon)(Workspace *work, Ribbon ribbon) {
  for (int vector = work->vectors - 1; vector >= 0; vector--) {
    substitute_x(work, ribbon, vector);
    if (outbox_place(vector)) continue;
    const Delivery delivery = delivery_of(&work->after_x, work, ribbon, vector);
    FOR_PACKING(work->packing, deliver_rest, work, delivery, X);
  }
}

// Successive planes keep their y rows in opposite orders. So the elimination of one plane refills
// each row's place just after the substitution of the plane below has emptied it.
INLINE int y_step(int k) { return k & 1 ? -1 : 1; }

INLINE Row *y_row(const Workspace *work, int vector, int j, int k) {
  return work->along_y[vector].rows + (k & 1 ? work->job->box.hi[Y] - 1 - j : j);
}

// Leaves a patch's waves in `after_y`.
static void substitute_y(Workspace *work, Ribbon ribbon, int vector) {
  const int top = ribbon.lines - 1, step = y_step(ribbon.k);
  const Row *row = y_row(work, vector, ribbon.j + top, ribbon.k);
  PausedLines *lines = &work->along_y[vector];
  Five next = five_zeros(), second = five_zeros();
  if (ribbon.j + ribbon.lines < work->job->box.hi[Y]) {
    keep(&next, lines->next);
    keep(&second, lines->second);
  }
#pragma GCC unroll 2
  for (int n = top; n >= 0; n--, row -= step) {
    const Five solved = backward_rows(row, &next, &second);
    keep(&work->after_y.of[n][outbox_place(vector)], solved);
    second = next;
    next = solved;
  }
  keep(&lines->next, next);
  keep(&lines->second, second);
}

// The loop waits for its divisions. So it also makes the delivery, at an even pace, and prefetches
// the rows that the next outbox will be filled from.
INLINE void eliminate_y(Packing packing, Workspace *work, Ribbon ribbon, int vector,
                        Delivery *delivery) {
  const Band band = work->job->constants.band[Y];
  const int step = y_step(ribbon.k);
  const Column *columns = work->y_columns[vector].of;
  PausedLines *lines = &work->along_y[vector];
  Row *row = y_row(work, vector, ribbon.j, ribbon.k);
  const Row *ahead =
      vector >= LINE_VECTORS
          ? y_row(work, vector - LINE_VECTORS, ribbon.j, ribbon.k)
          : y_row(work, work->vectors - 1 - vector, ribbon.j, ribbon.k) + RIBBON_LINES * step;
  Front front;
  resume_at(ribbon.j, &front, lines);
#pragma GCC unroll 1
  for (int n = 0; n < ribbon.lines; n++, row += step, ahead += step) {
    prefetch_run_near(opaque((const number *)ahead), sizeof *ahead / sizeof(number));
    const Five w = merge_waves(work->after_x.of[n][outbox_place(vector)], X);
    eliminate_row(&front, row, step, diagonal_weight(&band, ribbon.j + n), columns[n],
                  split_waves(w, Y));
    if (n % LINE_VECTORS == 0 && delivery->line < delivery->lines) {
      deliver_line(packing, work, delivery, Y);
    }
  }
  pause_before(row, step, &front, lines, ribbon.j + ribbon.lines == band.rows);
}

// Takes the patches of one outbox at a time, from the end of the lines back to their start.
INLINE void pass_to_y(Packing packing, Workspace *work, Ribbon ribbon, Ribbon below) {
  for (int last = work->vectors - 1; last >= 0; last -= outbox_place(last) + 1) {
    const int first = last - outbox_place(last);
    for (int vector = last; vector >= first; vector--) {
      substitute_x(work, ribbon, vector);
      if (below.lines) substitute_y(work, below, vector);
    }
    Delivery delivery = delivery_of(&work->after_y, work, below, first);
    for (int vector = last; ribbon.lines && vector >= first; vector--) {
      eliminate_y(packing, work, ribbon, vector, &delivery);
    }
    deliver_rest(packing, work, delivery, Y);
  }
}

void IN_ISA(pass_ribbon_to_y)(Workspace *work, Ribbon ribbon, Ribbon below) {
  FOR_PACKING(work->packing, pass_to_y, work, ribbon, below);
}
