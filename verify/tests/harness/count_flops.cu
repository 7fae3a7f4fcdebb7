// Prints what each count of sp/formulas/flops.h should be.
#include "verify/tests/harness/counted.cuh"
// The formulas need a `real` first.
#include <cstdio>

#include "sp/kernels/interface_kernels.h"
#include "sp/kernels/pipeline_kernels.h"
#include "sp/kernels/point_kernels.h"

namespace {

// No two axes have the same weights, which would make unlike products look alike.
const int grid[AXES] = {11, 13, 17};
const Constants constants = constants_for(grid, 0.003);
const Band *const band = &constants.band[Z];
const Site site = {{4, 5, 6}};
const Field results = {};

// Of a struct that has only `real`s.
template <typename Values>
Values inputs() {
  Values values;
  real *first = reinterpret_cast<real *>(&values);
  std::generate(first, first + sizeof values / sizeof(real), input);
  return values;
}

template <typename Values>
void keep(const Values &values) {
  const real *first = reinterpret_cast<const real *>(&values);
  for (size_t n = 0; n < sizeof values / sizeof(real); n++) store(&results, site, 0, first[n]);
}

int of_point_kernel(void (*kernel)(const PointJob *, Site), bool gives_coefficients = false) {
  number anywhere;
  PointJob job = {};
  job.constants = constants;
  job.out.data = gives_coefficients ? &anywhere : nullptr;
  return count_flops([&] { kernel(&job, site); });
}

void right_side_from_kept() {
  const auto neighbour = [] { return flow_with(inputs<Five>(), inputs<Derived>()); };
  const Flow here = flow_of(inputs<Five>());
  Five sum = inputs<Five>();
  for (int axis = X; axis <= Z; axis++) {
    const Arm arm = {inputs<Five>(), neighbour(), neighbour(), inputs<Five>()};
    sum = add_arm(sum, &arm, &constants.stencil[axis], axis);
  }
  keep(solver_variables(add_centre(sum, &here, &constants, 0.3), &here, constants.scale));
}

void update_from_kept() {
  keep(state_after_kept(inputs<Five>(), inputs<Five>(), input(), input()));
}

void eliminate() {
  const Row two_back = inputs<Row>(), one_back = inputs<Row>();
  const Pivots pivots = factor_rows(band, 3, &two_back, &one_back, inputs<Column>(),
                                    inputs<Column>(), inputs<Column>());
  keep(forward_rows(&pivots, split_waves(inputs<Five>(), Z), &two_back, &one_back));
}

void substitute() {
  const Row row = inputs<Row>();
  const Five next = inputs<Five>(), second = inputs<Five>();
  keep(merge_waves(backward_rows(&row, &next, &second), Z));
}

CondenseJob piece_from(int first_row) {
  CondenseJob job = {};
  job.lines.band = *band;
  job.lines.box.lo[LINE_AXIS] = first_row;
  job.direction = +1;
  return job;
}

int of_condensed_row(int first_row) {
  return count_flops([&] {
    const CondenseJob job = piece_from(first_row);
    SpikedRow two_back = inputs<SpikedRow>(), one_back = inputs<SpikedRow>();
    condense_row(&job, 5, inputs<Five>(), &two_back, &one_back, inputs<Column>(), inputs<Column>(),
                 inputs<Column>());
    keep(two_back);
  });
}

void relate() {
  const CondenseJob job = piece_from(2);
  const SpikedRow inner = inputs<SpikedRow>(), outer = inputs<SpikedRow>();
  store_relation(&job, site, &inner, &outer);
}

int of_interface(int cuts) {
  InterfaceJob job = {};
  job.cuts = cuts;
  return count_flops([&] { solve_interface(&job, site); });
}

void meet_in_middle() {
  const Row rows[] = {inputs<Row>(), inputs<Row>(), inputs<Row>(), inputs<Row>()};
  keep(meet(&rows[0], &rows[1], &rows[2], &rows[3]));
}

}  // namespace

#define SHOW(name, counted) printf("%s %d\n", #name, counted)

int main() {
  SHOW(RIGHT_SIDE_FLOPS, of_point_kernel(right_side));
  SHOW(RIGHT_SIDE_KEPT_FLOPS, count_flops(right_side_from_kept));
  SHOW(DERIVED_FLOPS, count_flops([] { keep(derived_from(inputs<Five>())); }));
  SHOW(SOUND_SPEED_FLOPS, of_point_kernel(right_side, true) - of_point_kernel(right_side));
  SHOW(COEFFICIENTS_FLOPS, of_point_kernel(put_coefficients));
  SHOW(UPDATE_FLOPS, of_point_kernel(update_state));
  SHOW(UPDATE_KEPT_FLOPS, count_flops(update_from_kept));
  SHOW(COLUMN_FLOPS, count_flops([] { keep(column_of(band, input(), input(), input())); }));
  SHOW(ELIMINATION_FLOPS, count_flops(eliminate));
  SHOW(SUBSTITUTION_FLOPS, count_flops(substitute));
  SHOW(SPIKES_FLOPS, of_condensed_row(2) - of_condensed_row(0));
  SHOW(RELATION_FLOPS, count_flops(relate));
  SHOW(CUT_FLOPS, of_interface(4) - of_interface(3));
  SHOW(MEETING_FLOPS, count_flops(meet_in_middle));
}
