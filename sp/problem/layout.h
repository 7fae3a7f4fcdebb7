// Where the numbers of a field lie in memory.
//
// Coordinates are the same on every rank and count interior points: 0 is the first interior point
// of the whole grid and -1 the boundary before it.
#pragma once

#include "common/portable.h"

enum { X, Y, Z, AXES };
enum { COMPONENTS = 5, HALO = 2 };
enum { CPU_CACHE_LINE = 64 / sizeof(number), GPU_CACHE_LINE = 128 / sizeof(number) };  // in numbers

// The points lo <= p < hi.
typedef struct {
  int lo[AXES], hi[AXES];
} Box;

// All distances are in numbers. In a plain layout, component m of the point `at` lies at
// origin + m * component + the sum of at[a] * stride[a]. Bricks and bundles group the points first.
typedef struct {
  ptrdiff_t origin;  // the point (0, 0, 0) itself may lie outside the array
  ptrdiff_t component, stride[AXES];
  // In bricks of 2x2x2 points, `brick` is 1, and `stride` leads from one brick to the next.
  // `within` then leads from a brick's first point to its second.
  int within[AXES], brick;
  size_t size;     // of the whole array
  int bundle;      // in bundles, so many points along axis 0 lie together for each component
  int array;       // 0, or else 1 + the ArrayName of the solver's array that has this layout
  bool is_paired;  // of bricks: see paired_offsets()
} Layout;

// A layout bound to memory of the back end, which the host may be unable to read.
typedef struct {
  number *data;
  Layout layout;
} Field;

// The axes in some order. Where it describes memory, the fastest comes first.
typedef struct {
  int axis[AXES];
} Order;

enum { BRICK_POINTS = 8 };

// For layouts without bundles or pairs.
HOST_INLINE ptrdiff_t plain_offset(const Layout *layout, int m, const int at[AXES]) {
  ptrdiff_t offset = layout->origin + m * layout->component;
  UNROLL
  for (int axis = 0; axis < AXES; axis++) {
    offset += (at[axis] >> layout->brick) * layout->stride[axis] +
              (ptrdiff_t)((at[axis] & layout->brick) * layout->within[axis]);
  }
  return offset;
}

// A paired brick holds components 0 and 1 of its points side by side, and then 2 and 3 in the same
// way. Each of these fills a GPU's cache line. The last component takes the half of a line that
// is left, which is before them in every second brick and after them in the others.
enum { PAIRED_COMPONENTS = 4, PAIR_PITCH = 2 * BRICK_POINTS };

typedef struct {
  ptrdiff_t pairs, last;
} PairedOffsets;

HOST_INLINE PairedOffsets paired_offsets(const Layout *layout, const int at[AXES]) {
  ptrdiff_t brick = layout->origin;
  int point = 0;
  UNROLL
  for (int axis = 0; axis < AXES; axis++) {
    brick += (at[axis] >> 1) * layout->stride[axis];
    point += (at[axis] & 1) * layout->within[axis];
  }
  const int lead = (int)brick & BRICK_POINTS;
  PairedOffsets offsets = {brick + (lead + 2 * point),
                           brick + (PAIRED_COMPONENTS * (BRICK_POINTS - lead) + point)};
  return offsets;
}

HOST_INLINE ptrdiff_t layout_offset(const Layout *layout, int m, const int at[AXES]) {
  if (layout->is_paired) {
    const PairedOffsets offsets = paired_offsets(layout, at);
    return m < PAIRED_COMPONENTS ? offsets.pairs + (m / 2 * PAIR_PITCH + m % 2) : offsets.last;
  }
  int bundle_start = at[0] & -layout->bundle;
  return plain_offset(layout, m, at) + (ptrdiff_t)bundle_start * (COMPONENTS - 1);
}

// True if the components of a point are neighbours in memory.
HOST_INLINE bool layout_is_interleaved(const Layout *layout) { return layout->component == 1; }

HOST_INLINE bool layouts_share_strides(const Layout *a, const Layout *b) {
  return a->component == b->component && a->stride[X] == b->stride[X] &&
         a->stride[Y] == b->stride[Y] && a->stride[Z] == b->stride[Z];
}

HOST_INLINE int box_extent(const Box *box, int axis) { return box->hi[axis] - box->lo[axis]; }

C_LINKAGE size_t box_points(Box box);
C_LINKAGE Box box_with(Box box, int axis, int lo, int hi);
C_LINKAGE Box box_grown(Box box, int layers);

// Neighbouring lines first and the position along the line last: (y, z, x), (x, z, y), (x, y, z).
C_LINKAGE Order solver_order(int axis);

// [k][j][i][m]
C_LINKAGE Layout layout_structs(Box box);
// [m][k][j][i], padded so that i = 0 starts a line of so many numbers in every row.
C_LINKAGE Layout layout_planar(Box box, int cache_line);
// [k/2][j/2][i/2][m][k%2][j%2][i%2]
C_LINKAGE Layout layout_bricks(Box box);
// [m][position along the axis][lines], padded to cache lines of so many numbers.
C_LINKAGE Layout layout_solver_major(Box box, int components, int axis, int cache_line);
// [plane of lines][m][position along the axis][lines], padded likewise.
C_LINKAGE Layout layout_solver_planes(Box box, int components, int axis, int cache_line);
// [position along the axis][other axis][m][fastest axis] with no gaps, as messages need.
C_LINKAGE Layout layout_message(Box box, int components, int axis);

// Any layout, moved so that the point (0, 0, 0) starts a cache line of so many numbers.
C_LINKAGE Layout layout_aligned(Layout layout, int cache_line);

// The axes by rising stride.
C_LINKAGE Order layout_order(const Layout *layout);

// The same points with axis a of the result standing for order.axis[a].
C_LINKAGE Box box_turned(Box box, Order order);
C_LINKAGE Field field_turned(Field field, Order order);
// The same field with its components counted from `first`.
C_LINKAGE Field field_from_component(Field field, int first);
