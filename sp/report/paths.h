// How each direction is solved: as a sentence, and as data.
#pragma once

#include "common/json.h"
#include "sp/run/run.h"

void report_describe_kernels(const Run *run, char *text, size_t size);
void report_too_few_threads(const Run *run);
void record_paths(Json *json, const Run *run);
