// Writes JSON to a stream. `key` is null for the outermost value and inside arrays.
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *file;
  int depth;
  bool has_items;
} Json;

// `bracket` is one of {[ to open and one of }] to close.
void json_open(Json *json, const char *key, char bracket);
bool json_open_if(Json *json, const char *key, char bracket, bool exists);  // else null
void json_close(Json *json, char bracket);

void json_string(Json *json, const char *key, const char *text);  // null if null or empty
void json_number(Json *json, const char *key, double value);      // 17 digits; null unless finite
void json_numbers(Json *json, const char *key, const double *values, int count);
void json_integers(Json *json, const char *key, const int *values, int count);
void json_bool(Json *json, const char *key, bool value);
void json_literal(Json *json, const char *key, const char *literal);
