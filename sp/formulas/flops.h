// The floating-point operations of each formula. A test counts them again by running the formulas
// on a number type that keeps count (verify/tests/harness/count_flops.cu).
//
// A sum, a product, a minimum, a reciprocal and a root are one operation each, so a fused
// multiply-add is two. A result that is never used counts nothing, and one that is formed twice
// from the same values counts once, as after any compiler.
#pragma once

enum {
  // For a point. RIGHT_SIDE_FLOPS computes each neighbour's Derived anew, and RIGHT_SIDE_KEPT_FLOPS
  // reuses a stored one.
  RIGHT_SIDE_FLOPS = 338,
  RIGHT_SIDE_KEPT_FLOPS = 266,
  DERIVED_FLOPS = 12,
  SOUND_SPEED_FLOPS = 1,  // what a right-hand side adds to give the coefficients too
  COEFFICIENTS_FLOPS = 13,
  UPDATE_FLOPS = 42,
  UPDATE_KEPT_FLOPS = 32,  // with the density and the sound speed that the solve has kept

  // For a row of a line, in all three matrices. A column is made from the coefficients.
  COLUMN_FLOPS = 7,
  ELIMINATION_FLOPS = 52,
  SUBSTITUTION_FLOPS = 24,
  SPIKES_FLOPS = 24,  // what a condensed piece adds if it starts at a cut

  // For a line that is cut between ranks.
  RELATION_FLOPS = 34,  // of one end of a piece
  CUT_FLOPS = 416,      // of one cut in the interface system
  MEETING_FLOPS = 180,  // in the middle of a pipeline
};
