// Numbers from users' text, and text for users.
#pragma once

#include "common/portable.h"

// An optional sign and digits, and nothing else. A value past the range of long is clamped.
bool parse_integer(const char *text, long *value);

// A real as C or Fortran writes it: 1, .01, 1.5e-2, 1.5d-2 or 1.5-2. No words, no hexadecimal.
bool parse_real(const char *text, double *value);

// Appends to the string in `text`, cutting what does not fit.
void append(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

static inline const char *plural(int count) { return count == 1 ? "" : "s"; }

typedef struct {
  char text[32];
} ShortText;

// As in "1.25 GB", in powers of 1000.
ShortText bytes_text(double bytes);
