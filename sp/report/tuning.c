// What --tune found.
#include <stdio.h>

#include "sp/report/report.h"
#include "sp/solver/methods.h"

void report_tuning(const Run *run) {
  const Tuning *tuning = &run->tuning;
  if (tuning->steps) {
    printf(" Tuning:     took %s s, for %d step%s of each candidate. At best, a step took:\n",
           seconds_text(tuning->seconds).text, tuning->steps, plural(tuning->steps));
  } else {
    puts(" Tuning:     a run would time these, and take the fastest:");
  }
  for (const Candidate *own = tuning->candidates; own < tuning->candidates + tuning->count; own++) {
    const char *variant = run_variant(run, own->variant);
    printf("%13s%s", "", variant ? variant : run->method.strategy->name);
    if (run->method.strategy->uses_tile) printf(", tile %d", own->tile);
    if (tuning_tries_exchanges(tuning)) printf(", %s", exchange_at(own->exchange)->name);
    if (tuning->steps) printf(": %s s", seconds_text(own->step_seconds).text);
    puts("");
  }
}
