#include "common/json.h"

#include <math.h>

static void start_item(Json *json, const char *key) {
  if (json->depth) fprintf(json->file, "%s\n%*s", json->has_items ? "," : "", json->depth, "");
  if (key) fprintf(json->file, "\"%s\": ", key);
  json->has_items = true;
}

void json_open(Json *json, const char *key, char bracket) {
  start_item(json, key);
  fputc(bracket, json->file);
  json->depth++;
  json->has_items = false;
}

bool json_open_if(Json *json, const char *key, char bracket, bool exists) {
  if (exists) {
    json_open(json, key, bracket);
  } else {
    json_literal(json, key, "null");
  }
  return exists;
}

void json_close(Json *json, char bracket) {
  json->depth--;
  fprintf(json->file, "\n%*s%c%s", json->depth, "", bracket, json->depth ? "" : "\n");
  json->has_items = true;
}

void json_literal(Json *json, const char *key, const char *literal) {
  start_item(json, key);
  fputs(literal, json->file);
}

void json_bool(Json *json, const char *key, bool value) {
  json_literal(json, key, value ? "true" : "false");
}

void json_string(Json *json, const char *key, const char *text) {
  if (!text || !*text) {
    json_literal(json, key, "null");
    return;
  }
  json_literal(json, key, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c == '"' || *c == '\\') {
      fprintf(json->file, "\\u%04x", *c);
    } else {
      fputc(*c, json->file);
    }
  }
  fputc('"', json->file);
}

static void put_number(FILE *file, double value) {
  if (isfinite(value)) {
    fprintf(file, "%.17g", value);
  } else {
    fputs("null", file);
  }
}

void json_number(Json *json, const char *key, double value) {
  start_item(json, key);
  put_number(json->file, value);
}

void json_numbers(Json *json, const char *key, const double *values, int count) {
  json_literal(json, key, "[");
  for (int n = 0; n < count; n++) {
    if (n) fputs(", ", json->file);
    put_number(json->file, values[n]);
  }
  fputc(']', json->file);
}

void json_integers(Json *json, const char *key, const int *values, int count) {
  json_literal(json, key, "[");
  for (int n = 0; n < count; n++) fprintf(json->file, "%s%d", n ? ", " : "", values[n]);
  fputc(']', json->file);
}
