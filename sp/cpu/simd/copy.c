// Copies between layouts: point by point between any two, or by tiles where both have runs.
//
// A tile is written in runs of its destination. A run is put together in the first cache, and then
// streamed if the job is too large for the last one. Meanwhile the source of what follows is
// fetched.
#include <omp.h>

#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/runs.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

DEFINE_WALK(copy_points, CopyJob, copy_site)

enum { LONGEST_PIECE = 256 };

INLINE void stream_piece(const Move *move, Site first, int points, Site ahead) {
  const Layout *source = &move->from.layout, *target = &move->to.layout;
  const number *from = address(&move->from, first, 0), *next = address(&move->from, ahead, 0);
  number *to = address(&move->to, first, 0);
  real staged[COMPONENTS * LONGEST_PIECE / LANES + 1];
  if (layout_is_interleaved(target)) {
    prefetch_ends(address(&move->to, ahead, 0), COMPONENTS * points);
    for (int a = 0; a < points; a += LANES) {
      Five v;
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) {
        prefetch(next + m * source->component + a);
        v.c[m] = load_vector(from + m * source->component + a);
      }
      store_structs((number *)staged + COMPONENTS * a, v.c);
    }
    stream_run(to, (number *)staged, COMPONENTS * points);
    return;
  }
  ptrdiff_t pitch = source->component;
  if (layout_is_interleaved(source)) {
    for (int a = 0; a < points; a += LANES) {
      prefetch_run(next + COMPONENTS * a, COMPONENTS * LANES);
      Five v;
      load_structs(v.c, from + COMPONENTS * a);
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) staged[(m * LONGEST_PIECE + a) / LANES] = v.c[m];
    }
    from = (number *)staged, pitch = LONGEST_PIECE;
  }
  for (int m = 0; m < move->components; m++) {
    if (!layout_is_interleaved(source)) prefetch_run(next + m * pitch, points);
    prefetch_ends(address(&move->to, ahead, m), points);
    stream_run(to + m * target->component, from + m * pitch, points);
  }
}

// Where both layouts run along axis 0 there is nothing to turn, and rows are best.
static void move_rows(const Move move, Box box, Share share, bool streams) {
  // Rows go in the order of the source, which suffers more from scattering.
  const int inner = move.from.layout.stride[1] < move.from.layout.stride[2] ? 1 : 2,
            outer = 3 - inner;
  for (long row = share.first; row < share.end; row++) {
    Site first = {{0}, LANES, false};
    first.at[inner] = box.lo[inner] + (int)(row % box_extent(&box, inner));
    first.at[outer] = box.lo[outer] + (int)(row / box_extent(&box, inner));
    for (first.at[0] = box.lo[0]; first.at[0] < box.hi[0];
         first.at[0] += streams ? LONGEST_PIECE : LANES) {
      const int left = box.hi[0] - first.at[0];
      if (streams) {
        Site ahead = first;
        ahead.at[inner] += 2;
        stream_piece(&move, first, min_int(LONGEST_PIECE, left), ahead);
      } else {
        first.count = min_int(LANES, left);
        move_site(&move, first);
      }
    }
  }
}

// A matrix that is transposed: to[c][r] = from[r][c]. A run of structs counts as its numbers.
typedef struct {
  int rows, columns;
  const number *from[LARGEST_TILE + LANES];
  number *to[LARGEST_TILE];
} Tile;

// The source runs along axis 1, and the destination along axis 0.
typedef struct {
  Move move;
  Box box;
  int side;
  int numbers[2];  // for a point, in a run along each axis
  int tiles[2], planes;
} Turn;

static Turn turn_for(Move move, Box box, int side) {
  Turn turn = {.move = move,
               .box = box,
               .side = side,
               .numbers = {(int)move.to.layout.stride[0], (int)move.from.layout.stride[1]}};
  for (int a = 0; a < 2; a++) {
    turn.tiles[a] = divide_up(box_extent(&box, a) * turn.numbers[a], side);
  }
  turn.planes = box_extent(&box, 2) * move.components / (turn.numbers[0] * turn.numbers[1]);
  return turn;
}

// Runs that lie across `axis`, and start `along` numbers in.
static void list_runs(const Turn *turn, const Field *field, int axis, int plane, int first,
                      int count, int along, number **runs) {
  const int planes = box_extent(&turn->box, 2), each = turn->numbers[axis];
  const Site corner = {
      {turn->box.lo[0], turn->box.lo[1], turn->box.lo[2] + plane % planes}, LANES, false};
  number *start =
      address(field, corner, plane / planes) + along + first / each * field->layout.stride[axis];
  for (int n = 0, m = first % each; n < count; n++) {
    runs[n] = start + m * field->layout.component;
    if (++m == each) m = 0, start += field->layout.stride[axis];
  }
}

static void find_tile(const Turn *turn, long serial, Tile *tile) {
  const int row = (int)(serial % turn->tiles[0]) * turn->side;
  const int column = (int)(serial / turn->tiles[0] % turn->tiles[1]) * turn->side;
  const int plane = (int)(serial / turn->tiles[0] / turn->tiles[1]);
  tile->rows = min_int(turn->side, box_extent(&turn->box, 0) * turn->numbers[0] - row);
  tile->columns = min_int(turn->side, box_extent(&turn->box, 1) * turn->numbers[1] - column);
  list_runs(turn, &turn->move.from, 0, plane, row, tile->rows, column, (number **)tile->from);
  list_runs(turn, &turn->move.to, 1, plane, column, tile->columns, row, tile->to);
  // Fills the last square.
  for (int n = 0; n < LANES; n++) tile->from[tile->rows + n] = tile->from[0];
}

static void turn_tile(const Tile *tile, const Tile *next, bool streams) {
  const int squares = divide_up(tile->rows, LANES), all = squares * divide_up(tile->columns, LANES);
  real staged[LANES][LARGEST_TILE / LANES + 1];
  for (int c = 0, fetched = 0, due = 0; c < tile->columns; c += LANES) {
    for (int r = 0; r < squares; r++) {
      for (due += next->rows; due >= all; due -= all) {
        prefetch_run(next->from[fetched++], next->columns + CPU_CACHE_LINE - 1);
      }
      real square[LANES];
      UNROLL
      for (int n = 0; n < LANES; n++) square[n] = load_vector(tile->from[r * LANES + n] + c);
      transpose(square);
      UNROLL
      for (int n = 0; n < LANES; n++) staged[n][r] = square[n];
    }
    for (int n = c; n < min_int(c + LANES, tile->columns); n++) {
      if (n < next->columns) prefetch_ends(next->to[n], next->rows);
      (streams ? stream_run : store_run)(tile->to[n], (number *)staged[n - c], tile->rows);
    }
  }
}

static void move_tiles(const Turn turn, bool streams) {
  const Share share = own_share((long)turn.tiles[0] * turn.tiles[1] * turn.planes);
  Tile tiles[2];
  if (!is_empty(share)) find_tile(&turn, share.first, &tiles[share.first % 2]);
  for (long n = share.first; n < share.end; n++) {
    find_tile(&turn, n + 1 < share.end ? n + 1 : n, &tiles[(n + 1) % 2]);
    turn_tile(&tiles[n % 2], &tiles[(n + 1) % 2], streams);
  }
}

static bool outgrows_caches(const CopyJob *job) {
  size_t bytes = 0;
  for (int n = 0; n < job->count; n++) {
    bytes += 2 * sizeof(number) * (size_t)job->moves[n].components * box_points(job->box);
  }
  return bytes > (size_t)12 << 20 && bytes / (size_t)omp_get_max_threads() > (size_t)2 << 20;
}

static void copy_tiles(const CopyJob *job) {
  const bool streams = outgrows_caches(job);
  const long rows = (long)box_extent(&job->box, 1) * box_extent(&job->box, 2);
#pragma omp parallel
  {
    for (const Move *move = job->moves; move < job->moves + job->count; move++) {
      if (move->from.layout.stride[0] < move->from.layout.stride[1]) {
        move_rows(*move, job->box, own_share(rows), streams);
      } else {
        move_tiles(turn_for(*move, job->box, job->tile), streams);
      }
    }
    finish_streams();
  }
}

void IN_ISA(copy)(const CopyJob *job) {
  if (job->tile) {
    copy_tiles(job);
  } else {
    copy_points(job);
  }
}

void IN_ISA(stream)(number *to, const number *from, size_t numbers) {
#pragma omp parallel
  {
    Share share = own_share((long)numbers);
    stream_run(to + share.first, from + share.first, share.end - share.first);
    finish_streams();
  }
}
