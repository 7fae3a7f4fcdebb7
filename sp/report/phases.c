// The ledger as a table.
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "sp/report/report.h"

void report_plan(const Run *run) {
  puts(" One step, on all ranks together. An exchange's bytes are those sent between ranks.");
  printf("  %-12s %-10s %5s %18s\n", "phase", "kind", "calls", "bytes");
  for (int n = 0; n < run->phases.phases.count; n++) {
    const Phase *phase = &run->phases.phases.of[n];
    printf("  %-12s %-10s %5.0f %18.0f  %s\n", phase->name, phase_kind_name(phase->kind),
           phase->calls, phase->bytes, bytes_text(phase->bytes).text);
  }
  puts("\n Dry run: nothing was allocated or computed.");
}

static void print_time(const Run *run, const char *name, double seconds) {
  printf("  %-12s:%11.6f  (%7s)", name, seconds,
         figure(100 * if_resolved(seconds) / if_resolved(run->phase_seconds), 2, "%").text);
}

static void print_phase(const Run *run, int n) {
  const Phase *phase = &run->phases.phases.of[n];
  const double bandwidth = phase->bytes / if_resolved(phase->seconds);
  print_time(run, phase->name, phase->seconds);
  if (run_ranks(run) > 1) printf(" %11.6f %11.6f", run->phases.fastest[n], run->phases.slowest[n]);
  printf(" %7.0f %9s", phase->calls, bytes_text(phase->bytes).text);
  // Time in an exchange is mostly waiting, and an overlapped message may take none.
  if (phase->kind != EXCHANGE) {
    printf(" %8s %8s", figure(1e-9 * bandwidth, 1, "").text,
           figure(100 * bandwidth / run->copy_bandwidths[n], 1, "%").text);
  }
  puts("");
}

static void print_kind(const Run *run, PhaseKind kind) {
  double seconds = 0, bytes = 0;
  for (int n = 0; n < run->phases.phases.count; n++) {
    const Phase *phase = &run->phases.phases.of[n];
    if (phase->kind != kind) continue;
    seconds += phase->seconds;
    bytes += phase->bytes;
  }
  if (bytes == 0) return;
  char name[PHASE_NAME_SIZE];
  snprintf(name, sizeof name, "-->%s", phase_kind_name(kind));
  print_time(run, name, seconds);
  printf(" %*s\n", run_ranks(run) > 1 ? 41 : 17, bytes_text(bytes).text);
}

static void print_roofline(const Run *run) {
  printf("\n  Arithmetic peak: %s. The operations are ours, and not NPB's nominal count.\n",
         figure(1e-9 * run->peak_flops, 1, " Gflop/s").text);
  puts("  ROOFLINE      flops a byte   Gflop/s   of roof   lower roof");
  for (int n = 0; n < run->phases.phases.count; n++) {
    const Phase *phase = &run->phases.phases.of[n];
    if (phase->flops == 0) continue;
    const double intensity = phase->flops / phase->bytes,
                 rate = phase->flops / if_resolved(phase->seconds);
    const double memory_roof = intensity * run->copy_bandwidths[n];
    const char *roof = memory_roof < run->peak_flops ? "memory" : "arithmetic";
    printf("   %-12s %12.2f %9s %9s   %s\n", phase->name, intensity,
           figure(1e-9 * rate, 1, "").text,
           figure(100 * rate / fmin(memory_roof, run->peak_flops), 1, "%").text,
           isnan(memory_roof) ? "n/a" : roof);
  }
}

void report_phases(const Run *run) {
  bool has_ranks = run_ranks(run) > 1;
  printf("\n  SECTION   Time (secs)         share%s   calls     bytes     GB/s  of copy\n",
         has_ranks ? "     minimum     maximum" : "");
  print_time(run, "total", run->phase_seconds);
  puts("");
  for (int n = 0; n < run->phases.phases.count; n++) print_phase(run, n);
  for (PhaseKind kind = COMPUTE; kind <= EXCHANGE; kind++) print_kind(run, kind);
  printf("  Copy bandwidth on arrays of this size: %s, read plus written\n",
         figure(1e-9 * run->copy_bandwidth, 1, " GB/s").text);
  puts(
      "  That is for the bytes of the largest phase. Each is set against a copy of its own bytes.");
  if (has_ranks) {
    puts("  Times are means over the ranks, and bytes their sum; an exchange's are those sent.");
  }
  print_roofline(run);
}
