// NPB's closing summary.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/team.h"
#include "sp/build_info.h"
#include "sp/report/report.h"

ShortText seconds_text(double seconds) {
  int decimals = 2;
  while (decimals < 9 && seconds * pow(10, decimals) < 1000) decimals++;
  ShortText result;
  snprintf(result.text, sizeof result.text, "%.*f", decimals, seconds);
  return result;
}

ShortText figure(double value, int decimals, const char *unit) {
  ShortText result = {"n/a"};
  if (isfinite(value)) snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value, unit);
  return result;
}

ShortText compile_date(void) {
  const char *date = build_info.date;
  ShortText result;
  snprintf(result.text, sizeof result.text, "%02ld %.3s %.4s", strtol(date + 4, NULL, 10), date,
           date + 7);
  return result;
}

static void print_text(const char *label, const char *value) {
  printf(" %-16s= %24s\n", label, value);
}

static void print_integer(const char *label, int value) { printf(" %-16s= %24d\n", label, value); }

static void print_summary(const Run *run) {
  static const char *const verdicts[] = {"SUCCESSFUL", "NOT PERFORMED", "UNSUCCESSFUL"};
  const Problem *problem = &run->options.problem;
  bool has_ranks = team_is_launched();
  int workers = has_ranks ? team_size() : run->placement.places[0].threads;
  char size[64];
  snprintf(size, sizeof size, "%4dx%4dx%4d", problem->grid[X], problem->grid[Y], problem->grid[Z]);
  puts("\n\n SP Benchmark Completed.");
  print_text("Class", class_name_of(problem));
  print_text("Size", size);
  print_integer("Iterations", problem->steps);
  print_text("Time in seconds", seconds_text(run->median).text);
  print_integer(has_ranks ? "Total processes" : "Total threads", workers);
  print_integer(has_ranks ? "Active processes" : "Avail threads", workers);
  print_text("Mop/s total", figure(run_mops(run), 2, "").text);
  print_text(has_ranks ? "Mop/s/process" : "Mop/s/thread",
             figure(run_mops(run) / workers, 2, "").text);
  print_text("Operation type", BY_PRECISION("floating point", "single precision"));
  print_text("Verification", verdicts[run->verdict]);
  print_text("Version", "3.4.4");
  print_text("Compile date", compile_date().text);
}

static void print_setting(const char *name, const char *value) {
  printf("    %-13s= %s\n", name, *value ? value : "(none)");
}

static void print_compile_options(void) {
  puts("\n Compile options:");
  print_setting("CC", build_info.cc);
  print_setting("CLINK", build_info.linker);
  print_setting("C_LIB", build_info.libraries);
  print_setting("C_INC", build_info.includes);
  print_setting("CFLAGS", build_info.cflags);
  print_setting("CLINKFLAGS", build_info.link_flags);
  print_setting("RAND", "");
  if (*build_info.hipcc) {
    print_setting("HIPCC", build_info.hipcc);
    print_setting("HIPCCFLAGS", build_info.hipcc_flags);
  } else {
    print_setting("NVCC", build_info.nvcc);
    print_setting("NVCCFLAGS", build_info.nvcc_flags);
  }
}

static void print_energy(const Run *run) {
  const EnergyScope *scope = &run->energy_scope;
  if (run->options.timers && *scope->unreadable) {
    printf(" Energy: %s, since %s cannot be read\n",
           *scope->text ? "leaves out a counter" : "unknown", scope->unreadable);
  }
  if (!*scope->text) return;
  const double joules = run_joules(run), mop = run_mops(run) * run->median;
  if (isnan(joules)) {
    if (scope->busy_share > 0 && scope->busy_share < LEAST_BUSY_SHARE) {
      puts(" Energy: unknown, since the steps were too short beside the set-up; raise --steps");
    } else if (run->median < scope->least_seconds && !scope->busy_share) {
      const double repeats = ceil(1.1 * scope->least_seconds / run->median);
      printf(" Energy: unknown, since the counters need %g s of steps; ", scope->least_seconds);
      printf(repeats <= MOST_REPEATS ? "use --repeat %.0f\n" : "raise --steps\n", repeats);
    } else {
      puts(" Energy: unknown, since a counter stood still or could not be followed");
    }
    return;
  }
  printf(" Energy: %s J", seconds_text(joules).text);
  if (!isnan(mop)) printf(", %s Mop/J", seconds_text(mop / joules).text);
  printf(", for %s\n", scope->text);
}

void report_results(const Run *run) {
  report_verification(run);
  print_summary(run);
  report_disclaimers(run);
  report_contention(run);
  if (isnan(if_resolved(run->median))) {
    printf(" WARNING: the steps were too short for this clock, whose tick is %s\n",
           figure(1e3 * clock_tick(), 3, " ms").text);
  }
  print_compile_options();
  printf("\n Independent implementation %s, commit %s\n", SP_VERSION, build_info.commit);
  printf(" Untimed: set-up %s s, verification %s s\n", seconds_text(run->setup_seconds).text,
         seconds_text(run->verify_seconds).text);
  if (run->options.repeats > 1) {
    printf(" The time is the median of %d runs, which took from %s to %s s (spread %s)\n",
           run->options.repeats, seconds_text(run->fastest).text, seconds_text(run->slowest).text,
           figure(100 * (run->slowest - run->fastest) / if_resolved(run->median), 1, "%").text);
  }
  print_energy(run);
  if (run->options.timers) report_phases(run);
}
