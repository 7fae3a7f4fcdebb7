// Reads the small text files of /proc and /sys.
#pragma once

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cpus.h"

// Finds the file's first line that contains `label`, and copies what follows the label. Returns
// false if there is no such line.
static inline bool read_after(const char *path, const char *label, char *text, size_t size) {
  FILE *file = fopen(path, "r");
  if (!file) return false;
  char line[PATH_MAX], *found = NULL;
  while (!found && fgets(line, sizeof line, file)) found = strstr(line, label);
  fclose(file);
  if (!found) return false;
  found += strlen(label);
  found += strspn(found, " \t:");
  snprintf(text, size, "%.*s", (int)strcspn(found, "\n"), found);
  return true;
}

// Infinity stands for "no limit", which is also what a missing file means.
static inline double read_limit(const char *path, const char *label) {
  char text[64], *end;
  if (!read_after(path, label, text, sizeof text)) return INFINITY;
  double value = strtod(text, &end);
  return end == text ? INFINITY : value;
}

static inline double read_in(const char *folder, const char *file, const char *label) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, file);
  return read_limit(path, label);
}

static inline CpuSet read_list(const char *path) {
  char list[PATH_MAX];
  return cpus_from_text(read_after(path, "", list, sizeof list) ? list : "");
}
