// The host's launches run far ahead of a GPU's work, so the time of a step is taken from the back
// end's time stamps (marks). About once a second the host sets a mark, and reads the previous one.
// Even if it must wait for that, the GPU stays busy with the steps between the two marks.
#include "sp/run/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/simulation.h"
#include "common/team.h"

enum { START_SLOT = LEDGER_SLOTS, LINE_WIDTH = 32, LONG_RUN_SECONDS = 5 };

Progress progress_for(int steps, int later_repetitions) {
  const bool prints = team_rank() == 0;
  // Open MPI gives a rank a terminal for its output even if mpirun's is piped, but not for errors.
  const bool has_terminal = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
  return (Progress){.steps = steps,
                    .later_repetitions = later_repetitions,
                    .prints = prints,
                    .is_on_terminal = prints && has_terminal && !IS_SIMULATED,
                    .next_step_to_mark = 1};
}

// The start keeps its slot, and the later marks take turns in the other two.
static int slot_of(int mark) { return mark ? START_SLOT + 1 + mark % 2 : START_SLOT; }

static void mark_and_estimate(Progress *progress, const Ledger *ledger, int step) {
  const int mark = progress->marks++, steps_before_last_mark = progress->marked_step - 1;
  const double host_seconds =
      ledger->runtime->mark(slot_of(mark), ledger->current ? ledger->current->name : NULL);
  if (mark == 0) progress->start = host_seconds;
  progress->marked_step = step;
  progress->next_step_to_mark = step + 1;
  if (mark < 2) return;
  const double pace =
      ledger->runtime->seconds_between(START_SLOT, slot_of(mark - 1)) / steps_before_last_mark;
  progress->next_step_to_mark = step + (int)fmin(ceil(1 / pace), progress->steps);
  const double whole = pace * progress->steps, spent = clock_seconds() - progress->start;
  const double left = fmax(whole - spent, 0) + whole * progress->later_repetitions;
  if (progress->seconds_left || left >= LONG_RUN_SECONDS) progress->seconds_left = fmax(left, 1);
}

// The cursor goes back, so that the next line takes this one's place.
static void show(const char *text) { printf("%-*s\r", LINE_WIDTH, text); }

static void show_time_left(double seconds) {
  const long whole = lround(seconds);
  char text[64];
  snprintf(text, sizeof text, " About %ld:%02ld:%02ld left", whole / 3600, whole / 60 % 60,
           whole % 60);
  show(text);
}

void progress_begin_step(Progress *progress, const Ledger *ledger, int step) {
  const bool has_line = progress->prints && (step == 1 || step % 20 == 0);
  const bool has_mark = progress->is_on_terminal && step == progress->next_step_to_mark;
  if (!has_line && !has_mark) return;
  if (has_mark) mark_and_estimate(progress, ledger, step);
  if (has_line && progress->seconds_left) show("");
  if (has_line) printf(" Time step %4d\n", step);
  if (progress->seconds_left) show_time_left(progress->seconds_left);
  fflush(stdout);
}

void progress_end(const Progress *progress) {
  if (!progress->seconds_left) return;
  show("");
  fflush(stdout);
}
