// Fortran's list-directed input: records of values, each of which may be followed by a comment.
#pragma once

#include "common/portable.h"

enum { LIST_INPUT_LIMIT = 65536, LIST_VALUE_LIMIT = 64 };

typedef struct {
  const char *path;
  char text[LIST_INPUT_LIMIT + 1];
  const char *next;
  bool is_cut;  // the file goes on past the limit
  int line;
  bool in_record;
  long repeats;  // how many uses remain of a repeated value, such as 3*64
  char value[LIST_VALUE_LIMIT + 1];
} ListInput;

// False if there is no such file. Any other problem is a failure.
bool list_open(ListInput *input, const char *path);

// The next value of the current record. `what` names it in the failure if there is none.
const char *list_value(ListInput *input, const char *what);

// Fortran would drop the rest of a value such as 0,015 or 1/64 or 1 000. If the last value is like
// that, this names the character at which Fortran would stop. Otherwise it returns null.
const char *list_interruption(const ListInput *input);

// Skips the rest of the line.
void list_end_record(ListInput *input);
