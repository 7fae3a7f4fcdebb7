#include "sp/problem/problem.h"

#include <math.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/list_input.h"
#include "common/text.h"

double problem_points(const Problem *problem) {
  return (double)problem->grid[X] * problem->grid[Y] * problem->grid[Z];
}

Box problem_interior(const Problem *problem) {
  return (Box){.hi = {problem->grid[X] - 2, problem->grid[Y] - 2, problem->grid[Z] - 2}};
}

double problem_mops(const Problem *problem, double seconds) {
  double side = ((double)problem->grid[X] + problem->grid[Y] + problem->grid[Z]) / 3;
  double per_step =
      881.174 * problem_points(problem) - 4683.91 * side * side + 11484.5 * side - 19272.4;
  double mops = 1e-6 * problem->steps * per_step / seconds;
  return mops > 0 && isfinite(mops) ? mops : NAN;
}

int read_count(const char *text, const char *where, const char *what, int least, int most) {
  long value;
  if (!parse_integer(text, &value) || value < least || value > most) {
    fail(EXIT_BAD_INPUT, "%s: %s must be a whole number from %d to %d, not '%.80s'", where, what,
         least, most, text);
  }
  return (int)value;
}

int read_steps(const char *text, const char *where) {
  return read_count(text, where, "the iteration count", 0, MOST_STEPS);
}

int read_side(const char *text, const char *where) {
  return read_count(text, where, "each grid size", FEWEST_POINTS, MOST_POINTS);
}

double read_dt(const char *text, const char *where) {
  double dt;
  if (!parse_real(text, &dt) || !(dt > 0) || !isfinite(dt)) {
    fail(EXIT_BAD_INPUT, "%s: the time step must be a positive number such as 0.015, not '%.80s'",
         where, text);
  }
  return dt;
}

typedef struct {
  ListInput input;
  char where[256];
} InputFile;

static const char *next_value(InputFile *file, const char *what) {
  const char *value = list_value(&file->input, what);
  snprintf(file->where, sizeof file->where, "%s:%d", file->input.path, file->input.line);
  return value;
}

static const char *only_value(InputFile *file, const char *what) {
  const char *value = next_value(file, what);
  const char *interruption = list_interruption(&file->input);
  if (interruption) {
    fail(EXIT_BAD_INPUT,
         "%s: a %s cuts %s short after '%s'; give one number on this line, written as "
         "1000, 0.015 or 1.5e-2",
         file->where, interruption, what, value);
  }
  list_end_record(&file->input);
  return value;
}

bool problem_read_file(Problem *problem, const char *path) {
  InputFile file;
  if (!list_open(&file.input, path)) return false;
  problem->steps = read_steps(only_value(&file, "the iteration count"), file.where);
  problem->dt = read_dt(only_value(&file, "the time step"), file.where);
  static const char *const sizes[AXES] = {"the x size", "the y size", "the z size"};
  for (int axis = 0; axis < AXES; axis++) {
    problem->grid[axis] = read_side(next_value(&file, sizes[axis]), file.where);
  }
  return true;
}
