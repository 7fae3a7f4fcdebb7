#include "common/list_input.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "common/fail.h"
#include "common/text.h"

bool list_open(ListInput *input, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file && errno == ENOENT) return false;
  *input = (ListInput){.path = path, .line = 1};
  size_t length = file ? fread(input->text, 1, LIST_INPUT_LIMIT, file) : 0;
  if (!file || ferror(file)) fail(EXIT_MACHINE, "cannot read %s: %s", path, strerror(errno));
  input->is_cut = fgetc(file) != EOF;
  fclose(file);
  if (strlen(input->text) < length) {
    fail(EXIT_BAD_INPUT, "%s:1: not plain text (UTF-16?); save it as ASCII or UTF-8", path);
  }
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  input->next = input->text + (strncmp(input->text, byte_order_mark, 3) == 0 ? 3 : 0);
  return true;
}

static void skip_blanks(ListInput *input) {
  for (; isspace((unsigned char)*input->next); input->next++) {
    if (*input->next == '\n' || (*input->next == '\r' && input->next[1] != '\n')) input->line++;
  }
}

static void take_value(ListInput *input, const char *what) {
  size_t length = strcspn(input->next, " \t\r\n,/");
  if (!input->next[length] && input->is_cut) {
    fail(EXIT_BAD_INPUT, "%s:%d: %s is not within the first %d bytes", input->path, input->line,
         what, LIST_INPUT_LIMIT);
  }
  if (length == 0) {
    fail(EXIT_BAD_INPUT, "%s:%d: %s is missing: %s", input->path, input->line, what,
         *input->next == ','   ? "a comma leaves its place empty"
         : *input->next == '/' ? "a slash ends the record before it"
                               : "the file ends before it");
  }
  if (length > LIST_VALUE_LIMIT) {
    fail(EXIT_BAD_INPUT, "%s:%d: %s is longer than %d characters", input->path, input->line, what,
         LIST_VALUE_LIMIT);
  }
  snprintf(input->value, sizeof input->value, "%.*s", (int)length, input->next);
  input->next += length;
}

// Leaves a malformed repetition as it is, for the caller to refuse as a number.
static void take_repeats(ListInput *input) {
  input->repeats = 1;
  char *star = strchr(input->value, '*');
  if (!star || !star[1]) return;
  *star = '\0';
  long repeats;
  if (parse_integer(input->value, &repeats) && repeats > 0) {
    input->repeats = repeats;
    memmove(input->value, star + 1, strlen(star + 1) + 1);
  } else {
    *star = '*';
  }
}

const char *list_value(ListInput *input, const char *what) {
  if (input->repeats == 0) {
    skip_blanks(input);
    if (input->in_record && *input->next == ',') {
      input->next++;
      skip_blanks(input);
    }
    take_value(input, what);
    take_repeats(input);
  }
  input->in_record = true;
  input->repeats--;
  return input->value;
}

const char *list_interruption(const ListInput *input) {
  regex_t more;
  regcomp(&more, "^([,/][0-9]| [0-9]{3}([[:space:]]|$)| [dDeE][+-]?[0-9])", REG_EXTENDED);
  bool runs_on = regexec(&more, input->next, 0, NULL, 0) == 0;
  regfree(&more);
  if (!runs_on) return NULL;
  return *input->next == ',' ? "comma" : (*input->next == '/' ? "slash" : "blank");
}

void list_end_record(ListInput *input) {
  input->next += strcspn(input->next, "\r\n");
  input->in_record = false;
  input->repeats = 0;
}
