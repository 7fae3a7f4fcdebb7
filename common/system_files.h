// Reads the small text files of /proc and /sys.
#pragma once
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char text[PATH_MAX];
} Fact;

// Returns what follows `label` in the file's first line that has it, or else empty text. A label
// that starts with a newline must start its line. `path` is a format for printf().
__attribute__((format(printf, 2, 3))) static inline Fact read_after(const char *label,
                                                                    const char *path, ...) {
  char name[PATH_MAX], *found = NULL;
  char line[PATH_MAX] = "\n";  // each line is read in behind this newline, for such a label
  va_list arguments;
  va_start(arguments, path);
  vsnprintf(name, sizeof name, path, arguments);
  va_end(arguments);
  Fact fact = {""};
  FILE *file = fopen(name, "r");
  if (!file) return fact;
  while (!found && fgets(line + 1, sizeof line - 1, file)) found = strstr(line, label);
  fclose(file);
  if (!found) return fact;
  found += strlen(label);
  found += strspn(found, "\n \t:");
  memcpy(fact.text, found, strcspn(found, "\n"));
  return fact;
}

// Infinity stands for "no limit", which is also what a missing file means.
static inline double as_limit(Fact fact) {
  char *end;
  const double value = strtod(fact.text, &end);
  return end == fact.text ? INFINITY : value;
}

static inline double read_in(const char *folder, const char *file, const char *label) {
  return as_limit(read_after(label, "%s/%s", folder, file));
}
