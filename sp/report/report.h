// What is printed. It keeps NPB's lines and columns, which scripts scrape. One scraper takes any
// line that starts with " M" for a rate, so only the rates may start so.
#pragma once

#include "common/text.h"
#include "sp/run/run.h"

void report_header(const Run *run);
void report_plan(const Run *run);  // a dry run's phases
void report_results(const Run *run);

// The parts of the above.
void report_places(const Run *run);
void report_warnings(const Run *run);
// The warnings that make the time meaningless. They are printed both before and after the run.
void report_disclaimers(const Run *run);
void report_contention(const Run *run);
void report_verification(const Run *run);
void report_phases(const Run *run);
void report_tuning(const Run *run);

bool build_is_optimised(void);

// At least four digits and two decimals, and never an exponent.
ShortText seconds_text(double seconds);

// With so many decimals, or "n/a" if it is not finite, as is a rate that the clock cannot give.
ShortText figure(double value, int decimals, const char *unit);

// As in "16 Apr 2025".
ShortText compile_date(void);
