#include "common/fail.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/team.h"

void fail(int status, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  for (char *c = message; *c; c++) {
    if (iscntrl((unsigned char)*c)) *c = '?';  // a user's text must not break the line
  }
  fflush(stdout);
  team_fail(status, message);
}

void *allocate_or_fail(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) fail(EXIT_MACHINE, "cannot allocate %zu items of %zu bytes", count, size);
  return memory;
}
