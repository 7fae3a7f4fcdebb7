// Whether other work slowed the timed steps.
#pragma once

#include "common/json.h"
#include "sp/run/run.h"

void record_load(Json *json, const Run *run);
