// The x solve of a staged ribbon. Squares of LANES points of LANES lines are transposed in
// registers, on the way into the elimination and out of the substitution.
#include "sp/cpu/simd/prefetch.h"
#include "sp/cpu/simd/ribbon.h"

// Transposes one square of the staged ribbon. The right-hand sides go straight into `rows`, where
// the elimination will overwrite them.
INLINE void transpose_in(const ThreadScratch *scratch, int vector, LineRow *rows, Column *columns) {
  const number *from = (const number *)(scratch->staged + vector);
  const ptrdiff_t pitch = (const number *)staged_line(scratch, 1) - (const number *)scratch->staged;
  UNROLL
  for (int n = 0; n < STAGED_NUMBERS; n++) {
    real square[LANES];
    load_transposed(square, from + n * LANES, pitch);
    UNROLL
    for (int row = 0; row < LANES; row++) {
      *(n < COMPONENTS ? &rows[row].row.y.c[n] : (real *)&columns[row] + (n - COMPONENTS)) =
          square[row];
    }
  }
}

// A row needs the next row's Column, so the last row of each square is eliminated together with the
// next square.
static void eliminate(const ThreadScratch *scratch, const Five *upcoming) {
  const Band band = scratch->job->constants.band[X];
  const int last = band.rows - 1;
  LineRow *rows = scratch->rows + 2;
  Column columns[2][LANES], *old = columns[0], *now = columns[1];
  Nexts nexts = {0};
  old[LANES - 1] = boundary_column();
  rows[-2].row = rows[-1].row = known_row(five_zeros());
  for (int first = 0; first < band.rows; first += LANES, rows += LANES, upcoming += LANES) {
    transpose_in(scratch, first / LANES, rows, now);
    UNROLL
    for (int n = -1; n < LANES - 1; n++) {
      if (first + n < 0 || first + n >= last) continue;
      forget_loaded_values();
      prefetch_five(upcoming + n + 1);
      eliminate_row(rows + n, &nexts, n == 0 && first == 0 ? band.end_diagonal : band.diagonal,
                    n < 1 ? old + LANES + n - 1 : now + n - 1, n < 0 ? old + LANES + n : now + n,
                    now + n + 1, &rows[n].row.y);
    }
    Column *used = old;
    old = now;
    now = used;
  }
  const Column beyond = boundary_column(), *here = old + last % LANES;
  LineRow *own = scratch->rows + 2 + last;
  eliminate_row(own, &nexts, band.end_diagonal, last % LANES ? here - 1 : now + LANES - 1, here,
                &beyond, &own->row.y);
}

// The rows past the end of a line are set to zero, and their results are stored in the line's
// padding.
static void substitute(const ThreadScratch *scratch, int lines, Five *solution, ptrdiff_t to_y,
                       bool streams) {
  LineRow *rows = scratch->rows + 2;
  for (int row = scratch->job->box.hi[X]; row < scratch->vectors * LANES + 2; row++) {
    rows[row].row = known_row(five_zeros());
  }
  for (int v = scratch->vectors - 1; v >= 0; v--) {
    LineRow *square = rows + v * LANES;
    real transposed[COMPONENTS][LANES];
    UNROLL
    for (int m = 0; m < COMPONENTS; m++) {
      real next = square[LANES].row.y.c[m], second = square[LANES + 1].row.y.c[m];
      UNROLL
      for (int row = LANES - 1; row >= 0; row--) {
        const real x = backward(square[row].row.upper[matrix_of_wave(m)], square[row].row.y.c[m],
                                next, second);
        second = next;
        transposed[m][row] = next = x;
      }
      square[0].row.y.c[m] = next;
      square[1].row.y.c[m] = second;
      transpose(transposed[m]);
    }
    UNROLL
    for (int line = 0; line < LANES; line++) {
      if (line >= lines) continue;
      Five waves;
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) waves.c[m] = transposed[m][line];
      const Five w = merge_waves(waves, X);
      number *to = (number *)&solution[v] + line * to_y;
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) put_vector(to + m * LANES, w.c[m], streams);
    }
  }
}

void IN_ISA(solve_ribbon)(const ThreadScratch *scratch, Ribbon ribbon, Upcoming upcoming,
                          bool streams) {
  const Field *rhs = &scratch->job->rhs;
  Five *first = bundles_of(rhs, ribbon.j, ribbon.k);
  eliminate(scratch, upcoming.forcing);
  substitute(scratch, ribbon.lines, first, rhs->layout.stride[Y], streams);
}
