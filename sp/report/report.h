// What rank 0 prints and writes. The report keeps NPB's lines and columns, which scripts scrape.
// One scraper takes any line that starts with " M" for a rate, so only the rates may start so.
#pragma once

#include "common/json.h"
#include "common/text.h"
#include "sp/run/run.h"

void report_header(const Run *run);
void report_plan(const Run *run);  // a dry run's phases
void report_results(const Run *run);
void record_write(const Run *run, const char *path);
void trace_write(const Run *run, const char *path);  // also prints what the file holds

// The parts of the report.
void report_places(const Run *run);
void report_warnings(const Run *run);
// The warnings that make the time meaningless. They are printed both before and after the run.
void report_disclaimers(const Run *run);
void report_contention(const Run *run);
void report_verification(const Run *run);
void report_phases(const Run *run);
void report_describe_kernels(const Run *run, char *text, size_t size);
void report_too_few_threads(const Run *run);

// The parts of record_write().
void record_case(Json *json, const Run *run);
void record_offers(Json *json, const Backend *backend);
void record_paths(Json *json, const Run *run);
void record_load(Json *json, const Run *run);
void record_host_health(Json *json, const Place *place);
void record_gpu_state(Json *json, const GpuState *state);

bool build_is_optimised(void);

// At least four digits and two decimals, and never an exponent.
ShortText seconds_text(double seconds);

// With so many decimals, or "n/a" if it is not finite, as is a rate that the clock cannot give.
ShortText figure(double value, int decimals, const char *unit);

// As in "16 Apr 2025".
ShortText compile_date(void);
