// Copies between any two layouts: point by point, or in cache blocks with register transposes.
#include "sp/cpu/simd/kernels.h"
#include "sp/cpu/simd/walk.h"
#include "sp/kernels/point_kernels.h"

DEFINE_WALK(copy_points, CopyJob, copy_site)

// Vectors run along axis 0. load_five() and store_five() shuffle structs into and out of them.
static void move_rows(const Move *shared, Box tile) {
  const Move move = *shared;
  for (int b = tile.lo[1]; b < tile.hi[1]; b++) {
    for (int a = tile.lo[0]; a < tile.hi[0]; a += LANES) {
      move_site(&move, site_in(&tile, a, b, tile.lo[2], false));
    }
  }
}

// The source runs along axis 1 and the destination along axis 0.
static void move_squares(const Move *move, Box tile) {
  int whole_a = tile.hi[0] - box_extent(&tile, 0) % LANES;
  int whole_b = tile.hi[1] - box_extent(&tile, 1) % LANES;
  for (int m = 0; m < move->components; m++) {
    for (int b = tile.lo[1]; b < whole_b; b += LANES) {
      for (int a = tile.lo[0]; a < whole_a; a += LANES) {
        Site corner = site_in(&tile, a, b, tile.lo[2], false);
        real square[LANES];
        load_transposed(square, address(&move->from, corner, m), move->from.layout.stride[0]);
        UNROLL
        for (int n = 0; n < LANES; n++) {
          store_vector(address(&move->to, site_moved(corner, 1, n), m), square[n]);
        }
      }
    }
  }
  move_rows(move, box_with(tile, 0, whole_a, tile.hi[0]));
  move_rows(move, box_with(box_with(tile, 0, tile.lo[0], whole_a), 1, whole_b, tile.hi[1]));
}

static void move_tile(const Move *move, Box tile) {
  const Order swapped = {{1, 0, 2}};
  if (move->from.layout.stride[1] != 1) {  // from structs
    move_rows(move, tile);
  } else if (is_dense(&move->to)) {
    move_squares(move, tile);
  } else {  // to structs
    Move turned = {field_turned(move->from, swapped), field_turned(move->to, swapped),
                   move->components};
    move_rows(&turned, box_turned(tile, swapped));
  }
}

// Where both layouts run along the same axis there is nothing to turn, and whole rows are best.
static void move_band(const Move *move, Box band, int side) {
  if (move->from.layout.stride[0] < move->from.layout.stride[1]) {
    move_rows(move, band);
    return;
  }
  for (int a = band.lo[0]; a < band.hi[0]; a += side) {
    move_tile(move, box_with(band, 0, a, min_int(a + side, band.hi[0])));
  }
}

static void copy_tiles(const CopyJob *job) {
  const Box box = job->box;
#pragma omp parallel for collapse(2) schedule(static)
  for (int c = box.lo[2]; c < box.hi[2]; c++) {
    for (int b = box.lo[1]; b < box.hi[1]; b += job->tile) {
      Box band = box_with(box_with(box, 2, c, c + 1), 1, b, min_int(b + job->tile, box.hi[1]));
      for (int n = 0; n < job->count; n++) move_band(&job->moves[n], band, job->tile);
    }
  }
}

void IN_ISA(copy)(const CopyJob *job) {
  if (job->tile) {
    copy_tiles(job);
  } else {
    copy_points(job);
  }
}
