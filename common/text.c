#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t digits_at(const char *text) { return strspn(text, "0123456789"); }

static const char *after_sign(const char *text) {
  return *text == '+' || *text == '-' ? text + 1 : text;
}

bool parse_integer(const char *text, long *value) {
  const char *digits = after_sign(text);
  if (!*digits || digits[digits_at(digits)]) return false;
  *value = strtol(text, NULL, 10);
  return true;
}

bool parse_real(const char *text, double *value) {
  const char *whole = after_sign(text), *end = whole + digits_at(whole);
  if (*end == '.') end += 1 + digits_at(end + 1);
  const bool has_digits = digits_at(whole) || (*whole == '.' && digits_at(whole + 1));
  if (!has_digits) return false;
  long exponent = 0;
  if (*end && !parse_integer(strchr("eEdD", *end) ? end + 1 : end, &exponent)) return false;
  char plain[128];
  int length = snprintf(plain, sizeof plain, "%.*se%ld", (int)(end - text), text, exponent);
  *value = strtod(plain, NULL);
  return length < (int)sizeof plain;
}

void append(char *text, size_t size, const char *format, ...) {
  size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, size - used, format, arguments);
  va_end(arguments);
}

ShortText bytes_text(double bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  int unit = 0;
  for (; bytes >= 999.5 && unit < COUNT_OF(units) - 1; unit++) bytes /= 1000;
  ShortText result;
  snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
  return result;
}
