// What else this binary could run on a back end, so that no tool has to read --help.
#pragma once

#include "common/json.h"
#include "sp/kernels/backend.h"

void record_offers(Json *json, const Backend *backend);
