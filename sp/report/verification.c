// NPB's verification block, and the outcome of --check.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sp/report/report.h"

// Fortran's E format, whose mantissa lies in [0.1, 1).
static void print_fortran(double value, int width, int decimals) {
  char digits[40], text[48];
  if (!isfinite(value)) {
    printf("%*s", width, isnan(value) ? "NaN" : "Infinity");
    return;
  }
  snprintf(digits, sizeof digits, "%.*e", decimals - 1, fabs(value));
  long exponent = strtol(strchr(digits, 'e') + 1, NULL, 10);
  if (value != 0) exponent++;  // Fortran puts the first digit after the point
  snprintf(text, sizeof text, "%s0.%c%.*s%s%+03ld", value < 0 ? "-" : "", digits[0], decimals - 1,
           digits + 2, labs(exponent) > 99 ? "" : "E", exponent);
  printf("%*s", width, text);
}

static void print_norm(double value) { print_fortran(value, 20, 13); }

static void print_heading(const Problem *problem) {
  const Class *sized = class_of_size(problem);
  if (!sized) {
    puts(" Unknown class");
    return;
  }
  printf(" Verification being performed for class %s\n accuracy setting for epsilon = ",
         sized->name);
  print_norm(VERIFICATION_TOLERANCE);
  if (!class_of(problem)) {
    printf("\n DT does not match the reference value of ");
    print_fortran(sized->problem.dt, 15, 8);
  }
  puts("");
}

static void print_norms(const Problem *problem, const Norms *norms, int kind) {
  const Class *class = class_of(problem);
  printf(" %sRMS-norms of %s\n", class ? "Comparison of " : "",
         kind == RESIDUAL ? "residual" : "solution error");
  for (int m = 0; m < COMPONENTS; m++) {
    double norm = norms->of[kind][m];
    printf("%10s%2d", norm_is_right(problem, norms, kind, m) ? "" : " FAILURE: ", m + 1);
    print_norm(norm);
    if (class) {
      print_norm(class->norms.of[kind][m]);
      print_norm(relative_difference(norm, class->norms.of[kind][m]));
    }
    puts("");
  }
}

static void print_check(const Check *check, double tolerance) {
  if (check->differs) {
    printf(
        " Check FAILED at step %d, point (%d, %d, %d), component %d: computed %.17g, reference "
        "%.17g\n",
        check->step, check->point[X], check->point[Y], check->point[Z], check->component + 1,
        check->computed, check->expected);
  } else {
    printf(" Check passed: %d steps match the reference solver within %.1e (limit %.0e)\n",
           check->step, check->largest, tolerance);
  }
}

static void print_single_check(const Run *run) {
  const Problem *problem = &run->options.problem;
  printf(" Single precision: %d trial steps on a tiny grid %s the reference solver\n",
         SINGLE_TRIAL_STEPS, run->fails_single_trial ? "DIFFER from" : "match");
  if (isnan(single_tolerance(problem, ERROR))) {
    puts(
        " Single precision: these norms cannot be checked, as only classes S, A, B and C have a "
        "measured\n tolerance; use --check");
    return;
  }
  printf(
      " Single precision: its own check %s. Limits on the distance from double precision:\n %.1e "
      "for a residual norm, %.1e for an error norm\n",
      run->verdict == UNSUCCESSFUL ? "FAILED" : "passed", single_tolerance(problem, RESIDUAL),
      single_tolerance(problem, ERROR));
}

void report_verification(const Run *run) {
  const Class *class = class_of(&run->options.problem);
  if (run->options.check) print_check(&run->check, check_tolerance(&run->options.problem));
  if (!IS_SINGLE) print_heading(&run->options.problem);
  for (int kind = 0; kind < NORM_KINDS; kind++) {
    print_norms(&run->options.problem, &run->norms, kind);
  }
  if (!class) puts(" No reference values provided");
  if (IS_SINGLE) print_single_check(run);
  puts(run->verdict == SUCCESSFUL      ? " Verification Successful"
       : run->verdict == NOT_PERFORMED ? " No verification performed"
                                       : " Verification failed");
}
