#include "sp/kernels/needs.h"

#include <stdint.h>
#include <stdlib.h>

#include "sp/kernels/backend.h"

static void need(Needs *needs, const char *name, const Field *field, Box box, int components,
                 bool takes_bricks) {
  if (box_points(box)) {
    needs->of[needs->count++] = (Need){name, field, box, components, takes_bricks};
  }
}

Needs point_needs(PointKernel kernel, const PointJob *job) {
  const bool has_stencil = kernel == RIGHT_SIDE;
  Needs needs = {0};
  if (!box_points(job->box)) return needs;
  need(&needs, "state", &job->state, box_grown(job->box, has_stencil ? HALO : 0), COMPONENTS, true);
  if (has_stencil) need(&needs, "forcing", &job->forcing, job->box, COMPONENTS, true);
  if (kernel != COEFFICIENTS) need(&needs, "rhs", &job->rhs, job->box, COMPONENTS, true);
  if (job->out.layout.size) {
    need(&needs, "coefficients", &job->out, job->box,
         has_stencil ? AXES + MEDIUM_COMPONENTS : COEFFICIENT_COMPONENTS, true);
  }
  return needs;
}

Needs copy_needs(const CopyJob *job) {
  Needs needs = {0};
  for (const Move *move = job->moves; move < job->moves + job->count; move++) {
    need(&needs, "source", &move->from, job->box, move->components, true);
    need(&needs, "destination", &move->to, job->box, move->components, true);
  }
  return needs;
}

Needs line_needs(const LineJob *job) {
  const Box box = job->box, face = box_with(box, 2, 0, 1);
  const bool starts_inside = box.lo[2] > 0, ends_inside = box.hi[2] < job->band.rows;
  const Box columns = box_with(box, 2, box.lo[2] - starts_inside, box.hi[2] + ends_inside);
  Needs needs = {0};
  need(&needs, "rhs", &job->rhs, box, COMPONENTS, !job->has_coefficients);
  if (job->has_coefficients) {
    need(&needs, "velocity", &job->velocity, columns, 1, false);
    need(&needs, "medium", &job->medium, columns, MEDIUM_COMPONENTS, false);
  } else {
    need(&needs, "state", &job->state, columns, COMPONENTS, true);
  }
  if (starts_inside) need(&needs, "before", &job->before, face, END_COMPONENTS, true);
  if (ends_inside) need(&needs, "after", &job->after, face, END_COMPONENTS, true);
  return needs;
}

typedef struct {
  ptrdiff_t first, last;
} Span;

// Offsets run one way along each axis, so the corners bound them.
static Span span_of(const Layout *layout, Box box, int components) {
  Span span = {PTRDIFF_MAX, PTRDIFF_MIN};
  for (int corner = 0; corner < 2 << AXES; corner++) {
    int at[AXES];
    for (int a = 0; a < AXES; a++) at[a] = corner >> a & 1 ? box.hi[a] - 1 : box.lo[a];
    ptrdiff_t offset = layout_offset(layout, corner >> AXES ? components - 1 : 0, at);
    if (offset < span.first) span.first = offset;
    if (offset > span.last) span.last = offset;
  }
  return span;
}

// Each stride must step over all that the shorter ones reach.
static bool keeps_values_apart(const Layout *layout, Box box, int components) {
  ptrdiff_t strides[AXES + 1] = {labs(layout->component)}, steps[AXES + 1] = {components - 1};
  for (int a = 0; a < AXES; a++) {
    strides[a + 1] = labs(layout->stride[a]);
    steps[a + 1] = ((box.hi[a] - 1) >> layout->brick) - (box.lo[a] >> layout->brick);
  }
  for (int n = 0; n <= AXES; n++) {
    ptrdiff_t reach = 0;
    for (int other = 0; other <= AXES; other++) {
      if (other != n && strides[other] <= strides[n]) reach += strides[other] * steps[other];
    }
    if (steps[n] && strides[n] <= reach) return false;
  }
  return true;
}

const char *unmet(const Need *need, bool has_bricks) {
  const Layout *layout = &need->field->layout;
  if (layout->brick && !(has_bricks && need->takes_bricks)) {
    return "have plain strides, and no bricks";
  }
  Span span = span_of(layout, need->box, need->components);
  if (span.first < 0 || span.last >= (ptrdiff_t)layout->size) {
    return "hold every point and component that the kernel uses";
  }
  if (!layout->bundle && !keeps_values_apart(layout, need->box, need->components)) {
    return "give every point and component that the kernel uses a place of its own";
  }
  return NULL;
}

bool overwrites_source(const Move *move, Box box) {
  const Layout *from = &move->from.layout, *to = &move->to.layout;
  if (!from->array || from->array != to->array || !box_points(box)) return false;
  if (layouts_share_strides(from, to)) return false;
  Span read = span_of(from, box, move->components), written = span_of(to, box, move->components);
  return read.first <= written.last && written.first <= read.last;
}

// Along axis 0 or 1 it runs without gaps: a component at a time, or as whole structs.
static bool has_runs(const Layout *layout, int components) {
  ptrdiff_t shortest = layout->stride[layout->stride[0] < layout->stride[1] ? 0 : 1];
  if (layout->brick || layout->bundle || components > COMPONENTS) return false;
  if (layout_is_interleaved(layout)) return components == COMPONENTS && shortest == COMPONENTS;
  return shortest == 1;
}

bool copy_suits_tiles(const CopyJob *job, int largest_tile) {
  bool suits =
      job->tile >= SMALLEST_TILE && job->tile <= largest_tile && !(job->tile & (job->tile - 1));
  for (const Move *move = job->moves; move < job->moves + job->count; move++) {
    const Layout *from = &move->from.layout, *to = &move->to.layout;
    suits &= has_runs(from, move->components) && has_runs(to, move->components) &&
             to->stride[0] < to->stride[1] &&
             !(layout_is_interleaved(from) && layout_is_interleaved(to));
  }
  return suits;
}

bool lines_are_dense(const LineJob *job) {
  Needs needs = line_needs(job);
  for (const Need *need = needs.of; need < needs.of + needs.count; need++) {
    if (need->field->layout.stride[0] != 1) return false;
  }
  return true;
}
