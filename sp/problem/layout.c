#include "sp/problem/layout.h"

size_t box_points(Box box) {
  size_t points = 1;
  for (int axis = 0; axis < AXES; axis++) points *= (size_t)max_int(box_extent(&box, axis), 0);
  return points;
}

Box box_with(Box box, int axis, int lo, int hi) {
  box.lo[axis] = lo;
  box.hi[axis] = hi;
  return box;
}

Box box_grown(Box box, int layers) {
  for (int axis = 0; axis < AXES; axis++) {
    box = box_with(box, axis, box.lo[axis] - layers, box.hi[axis] + layers);
  }
  return box;
}

Order solver_order(int axis) { return (Order){{axis == X ? Y : X, axis == Z ? Y : Z, axis}}; }

// Strides that are multiples of a large power of two send every row to the same cache sets.
static size_t padded(size_t stride, size_t alignment) {
  if (alignment == 1) return stride;
  stride = round_up(stride, alignment);
  return stride % (4 * alignment) == 0 ? stride + alignment : stride;
}

// Nests the axes in `order`, with the components slower than the first `depth` of them.
static Layout nested(Box box, int components, Order order, int depth, size_t alignment) {
  Layout layout = {0};
  size_t stride = 1;
  for (int level = 0; level <= AXES; level++) {
    if (level == depth) {
      layout.component = (ptrdiff_t)stride;
      stride = padded(stride * (size_t)components, alignment);
    }
    if (level == AXES) break;
    int axis = order.axis[level];
    layout.stride[axis] = (ptrdiff_t)stride;
    layout.origin -= box.lo[axis] * layout.stride[axis];
    stride = padded(stride * (size_t)box_extent(&box, axis), alignment);
  }
  layout.size = stride;
  return layout;
}

Layout layout_structs(Box box) { return nested(box, COMPONENTS, solver_order(Z), 0, 1); }

Layout layout_aligned(Layout layout, int cache_line) {
  ptrdiff_t lead = -layout.origin & (cache_line - 1);
  layout.origin += lead;
  layout.size += (size_t)lead;
  return layout;
}

Layout layout_planar(Box box, int cache_line) {
  return layout_aligned(layout_solver_major(box, COMPONENTS, Z, cache_line), cache_line);
}

Layout layout_bricks(Box box) {
  for (int axis = 0; axis < AXES; axis++) {
    box = box_with(box, axis, box.lo[axis] >> 1, (box.hi[axis] + 1) >> 1);
  }
  Layout layout = nested(box, COMPONENTS * BRICK_POINTS, solver_order(Z), 0, 1);
  layout.brick = 1;
  layout.component = BRICK_POINTS;
  for (int axis = 0; axis < AXES; axis++) layout.within[axis] = 1 << axis;
  return layout;
}

Layout layout_solver_major(Box box, int components, int axis, int cache_line) {
  return nested(box, components, solver_order(axis), AXES, (size_t)cache_line);
}

Layout layout_solver_planes(Box box, int components, int axis, int cache_line) {
  const Order lines = solver_order(axis), order = {{lines.axis[0], axis, lines.axis[1]}};
  return nested(box, components, order, 2, (size_t)cache_line);
}

Layout layout_message(Box box, int components, int axis) {
  return nested(box, components, solver_order(axis), 1, 1);
}

Order layout_order(const Layout *layout) {
  Order order = solver_order(Z);
  for (int sorted = 1; sorted < AXES; sorted++) {
    for (int *a = &order.axis[sorted]; a > order.axis; a--) {
      if (layout->stride[a[-1]] <= layout->stride[a[0]]) break;
      int slower = a[-1];
      a[-1] = a[0];
      a[0] = slower;
    }
  }
  return order;
}

Box box_turned(Box box, Order order) {
  Box turned = box;
  for (int a = 0; a < AXES; a++) {
    turned = box_with(turned, a, box.lo[order.axis[a]], box.hi[order.axis[a]]);
  }
  return turned;
}

Field field_turned(Field field, Order order) {
  Field turned = field;
  for (int a = 0; a < AXES; a++) {
    turned.layout.stride[a] = field.layout.stride[order.axis[a]];
    turned.layout.within[a] = field.layout.within[order.axis[a]];
  }
  return turned;
}

Field field_from_component(Field field, int first) {
  field.layout.origin += first * field.layout.component;
  return field;
}
