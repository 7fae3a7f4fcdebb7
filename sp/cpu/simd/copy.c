// Copies between layouts. Any two layouts can be copied point by point. Tiles are used where both
// have runs of numbers that are contiguous in memory.
//
// Numbers go from the source through the registers to whole cache lines of the destination. If the
// job is too large for the last-level cache, and the destination's runs start on cache lines, they
// are streamed: written with non-temporal stores. Meanwhile the next part of the source is
// prefetched.
#include <omp.h>
#include <stdint.h>

#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/packing.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

DEFINE_WALK(copy_points, CopyJob, copy_site)

enum { BANDS_AHEAD = 3, POINTS_AHEAD = 64 };

INLINE int numbers_into_line(const number *place) {
  return (int)((uintptr_t)place / sizeof(number) % CPU_CACHE_LINE);
}

// Copies the points of a row that fill whole cache lines, and returns their number.
INLINE int move_whole_lines(const Move *move, Site first, int points, Site ahead, bool streams) {
  const Layout *source = &move->from.layout, *target = &move->to.layout;
  const ptrdiff_t from_pitch = source->component, to_pitch = target->component;
  const number *from = address(&move->from, first, 0), *next = address(&move->from, ahead, 0);
  number *to = address(&move->to, first, 0);
  const int whole = points / CPU_CACHE_LINE * CPU_CACHE_LINE;
  if (layout_is_interleaved(target)) {
    for (int a = 0; a < whole; a += LANES) {
      Five v;
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) {
        prefetch(next + m * from_pitch + a);
        v.c[m] = load_vector(from + m * from_pitch + a);
      }
      put_structs(to + COMPONENTS * a, v, streams);
    }
  } else if (layout_is_interleaved(source)) {
    for (int a = 0; a < whole; a += CPU_CACHE_LINE) {
      prefetch_run(next + COMPONENTS * a, COMPONENTS * CPU_CACHE_LINE);
      Five v[LINE_VECTORS];
      UNROLL
      for (int n = 0; n < LINE_VECTORS; n++) {
        v[n] = load_structs(from + COMPONENTS * (a + n * LANES));
      }
      UNROLL
      for (int m = 0; m < COMPONENTS; m++) {
        UNROLL
        for (int n = 0; n < LINE_VECTORS; n++) {
          put_vector(to + m * to_pitch + a + n * LANES, v[n].c[m], streams);
        }
      }
    }
  } else {
    for (int m = 0; m < move->components; m++) {
      for (int a = 0; a < whole; a += LANES) {
        prefetch(next + m * from_pitch + a);
        put_vector(to + m * to_pitch + a, load_vector(from + m * from_pitch + a), streams);
      }
    }
  }
  return whole;
}

// The points after a row's last whole cache line are written with ordinary stores. Those must read
// their cache lines first, so they are prefetched.
INLINE void prefetch_rest(const Field *field, int components, Site rest, int points) {
  if (layout_is_interleaved(&field->layout)) {
    prefetch_run(address(field, rest, 0), COMPONENTS * points + CPU_CACHE_LINE - 1);
    return;
  }
  for (int m = 0; m < components; m++) prefetch(address(field, rest, m));
}

// If both layouts are contiguous along axis 0, there is nothing to transpose, and copying row by
// row is fastest.
static void move_rows(const Move move, Box box, Share share, bool streams) {
  if (is_empty(share)) return;
  // The rows are taken in the source's order, since scattered reads cost more than scattered
  // writes.
  const int nearer = move.from.layout.stride[1] < move.from.layout.stride[2] ? 1 : 2;
  const int inner = box_extent(&box, nearer) > 1 ? nearer : 3 - nearer, outer = 3 - inner;
  const int rows_ahead = max_int(POINTS_AHEAD / box_extent(&box, 0), 2);
  Site start = {{box.lo[0]}, LANES, false};
  start.at[inner] = box.lo[inner] + (int)(share.first % box_extent(&box, inner));
  start.at[outer] = box.lo[outer] + (int)(share.first / box_extent(&box, inner));
  for (long row = share.first; row < share.end; row++) {
    Site first = start;
    if (++start.at[inner] == box.hi[inner]) {
      start.at[inner] = box.lo[inner];
      start.at[outer]++;
    }
    Site ahead = site_moved(first, inner, rows_ahead);
    const int points = box_extent(&box, 0);
    const int done = streams ? move_whole_lines(&move, first, points, ahead, true)
                             : move_whole_lines(&move, first, points, ahead, false);
    first.at[0] += done;
    ahead.at[0] += done;
    if (streams && done < points) {
      prefetch_rest(&move.from, move.components, ahead, points - done);
      prefetch_rest(&move.to, move.components, ahead, points - done);
    }
    for (; first.at[0] < box.hi[0]; first.at[0] += LANES) {
      first.count = min_int(LANES, box.hi[0] - first.at[0]);
      move_site(&move, first);
    }
  }
}

// A matrix that is transposed: to[c][r] = from[r][c]. In an array of structs, each component of
// each point is an element of its own.
typedef struct {
  int rows, columns;
  const number *from[LARGEST_TILE + CPU_CACHE_LINE];
  number *to[LARGEST_TILE];
} Tile;

// One move that transposes. The source is contiguous along axis 1, and the destination along axis
// 0.
typedef struct {
  Move move;
  Box box;
  int side;
  int numbers[2];  // that a point adds to a run along each axis: 5 for structs, else 1
  int tiles[2], planes;
} Tiling;

static Tiling tiling_for(Move move, Box box, int side) {
  Tiling tiling = {.move = move,
                   .box = box,
                   .side = side,
                   .numbers = {(int)move.to.layout.stride[0], (int)move.from.layout.stride[1]}};
  for (int a = 0; a < 2; a++) {
    tiling.tiles[a] = divide_up(box_extent(&box, a) * tiling.numbers[a], side);
  }
  tiling.planes = box_extent(&box, 2) * move.components / (tiling.numbers[0] * tiling.numbers[1]);
  return tiling;
}

// Lists the addresses of `count` runs that follow each other along `axis`, from run number `first`
// on. Each address is `along` numbers past the start of its run.
static void list_runs(const Tiling *tiling, const Field *field, int axis, int plane, int first,
                      int count, int along, number **runs) {
  const int in_plane = tiling->planes / box_extent(&tiling->box, 2), each = tiling->numbers[axis];
  const Site corner = {
      {tiling->box.lo[0], tiling->box.lo[1], tiling->box.lo[2] + plane / in_plane}, LANES, false};
  number *start =
      address(field, corner, plane % in_plane) + along + first / each * field->layout.stride[axis];
  for (int n = 0, m = first % each; n < count; n++) {
    runs[n] = start + m * field->layout.component;
    if (++m == each) {
      m = 0;
      start += field->layout.stride[axis];
    }
  }
}

static void find_tile(const Tiling *tiling, long serial, Tile *tile) {
  const int row = (int)(serial % tiling->tiles[0]) * tiling->side;
  const int column = (int)(serial / tiling->tiles[0] % tiling->tiles[1]) * tiling->side;
  const int plane = (int)(serial / tiling->tiles[0] / tiling->tiles[1]);
  tile->rows = min_int(tiling->side, box_extent(&tiling->box, 0) * tiling->numbers[0] - row);
  tile->columns = min_int(tiling->side, box_extent(&tiling->box, 1) * tiling->numbers[1] - column);
  list_runs(tiling, &tiling->move.from, 0, plane, row, tile->rows, column, (number **)tile->from);
  list_runs(tiling, &tiling->move.to, 1, plane, column, tile->columns, row, tile->to);
  // The last band may have too few rows, so it is padded with the tile's first row.
  for (int n = 0; n < CPU_CACHE_LINE; n++) tile->from[tile->rows + n] = tile->from[0];
}

// Transposes one band of a tile. A band has as many rows as a cache line has numbers, so each of
// its columns fills one cache line. `ahead` is the band to prefetch meanwhile.
INLINE void transpose_band(const Tile *tile, int first, int rows, const number *const *ahead,
                           bool streams) {
  const number *const *from = tile->from + first;
  const int columns = tile->columns;
  for (int c = 0; c < columns; c += LANES) {
    UNROLL
    for (int n = 0; n < LANES; n++) prefetch(ahead[c % CPU_CACHE_LINE + n] + c);
    real squares[LINE_VECTORS][LANES];
    UNROLL
    for (int v = 0; v < LINE_VECTORS; v++) {
      UNROLL
      for (int n = 0; n < LANES; n++) squares[v][n] = load_vector(from[v * LANES + n] + c);
      transpose(squares[v]);
    }
    UNROLL
    for (int n = 0; n < LANES; n++) {
      if (c + n >= columns) continue;
      number *to = tile->to[c + n] + first;
      UNROLL
      for (int v = 0; v < LINE_VECTORS; v++) {
        if ((v + 1) * LANES <= rows) {
          put_vector(to + v * LANES, squares[v][n], streams);
        } else if (v * LANES < rows) {
          store_first(to + v * LANES, squares[v][n], rows - v * LANES);
        }
      }
    }
  }
}

// The band to prefetch while the one at `first` is transposed. It may lie in the next tile.
INLINE const number *const *band_ahead(const Tile *tile, const Tile *next, int first) {
  const int ahead = first + BANDS_AHEAD * CPU_CACHE_LINE;
  const int in_next = ahead - divide_up(tile->rows, CPU_CACHE_LINE) * CPU_CACHE_LINE;
  if (in_next < 0) return tile->from + ahead;
  return next->from + (in_next < next->rows ? in_next : 0);
}

static void transpose_tile(const Tile *tile, const Tile *next, bool streams) {
  const int whole = tile->rows / CPU_CACHE_LINE * CPU_CACHE_LINE, rest = tile->rows - whole;
  int fetched = 0;
  for (int first = 0; first < whole; first += CPU_CACHE_LINE) {
    if (!streams) {
      transpose_band(tile, first, CPU_CACHE_LINE, band_ahead(tile, next, first), false);
      continue;
    }
    // A short last band is written with ordinary stores, which must read their cache lines. Each
    // whole band prefetches an equal part of those.
    const int due = rest ? divide_up((first + CPU_CACHE_LINE) * tile->columns, whole) : 0;
    for (; fetched < due; fetched++) prefetch(tile->to[fetched] + whole);
    transpose_band(tile, first, CPU_CACHE_LINE, band_ahead(tile, next, first), true);
  }
  if (rest) transpose_band(tile, whole, rest, band_ahead(tile, next, whole), false);
}

static void move_tiles(const Tiling tiling, bool streams) {
  const Share share = own_share((long)tiling.tiles[0] * tiling.tiles[1] * tiling.planes);
  Tile tiles[2];
  if (!is_empty(share)) find_tile(&tiling, share.first, &tiles[share.first % 2]);
  for (long n = share.first; n < share.end; n++) {
    find_tile(&tiling, n + 1 < share.end ? n + 1 : n, &tiles[(n + 1) % 2]);
    transpose_tile(&tiles[n % 2], &tiles[(n + 1) % 2], streams);
  }
}

static bool outgrows_caches(const CopyJob *job) {
  size_t bytes = 0;
  for (int n = 0; n < job->count; n++) {
    bytes += 2 * sizeof(number) * (size_t)job->moves[n].components * box_points(job->box);
  }
  return bytes > (size_t)12 << 20 && bytes / (size_t)omp_get_max_threads() > (size_t)2 << 20;
}

static bool is_transposing(const Move *move) {
  return move->from.layout.stride[0] >= move->from.layout.stride[1];
}

// Whether every run that the move writes starts on a cache line.
static bool writes_whole_lines(const Move *move, const CopyJob *job) {
  const Layout *to = &move->to.layout;
  const Site corner = {{job->box.lo[0], job->box.lo[1], job->box.lo[2]}, LANES, false};
  ptrdiff_t steps = to->stride[1] | to->stride[2];
  if (!layout_is_interleaved(to)) steps |= to->component;
  if (is_transposing(move)) steps |= job->tile;
  return steps % CPU_CACHE_LINE == 0 && !numbers_into_line(address(&move->to, corner, 0));
}

static void copy_tiles(const CopyJob *job) {
  const long rows = (long)box_extent(&job->box, 1) * box_extent(&job->box, 2);
#pragma omp parallel
  {
    for (const Move *move = job->moves; move < job->moves + job->count; move++) {
      const bool streams = outgrows_caches(job) && writes_whole_lines(move, job);
      if (!is_transposing(move)) {
        move_rows(*move, job->box, own_share(rows), streams);
      } else {
        move_tiles(tiling_for(*move, job->box, job->tile), streams);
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
    long at = share.first;
    for (; at < share.end && numbers_into_line(to + at); at++) to[at] = from[at];
    for (; at + LANES <= share.end; at += LANES) stream_vector(to + at, load_vector(from + at));
    for (; at < share.end; at++) to[at] = from[at];
    finish_streams();
  }
}
