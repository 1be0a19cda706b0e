// The addon's functions for refined values and compact forests.
#pragma once

#include <napi.h>

namespace eforest {

void exportEstimates(Napi::Env env, Napi::Object exports);

}  // namespace eforest
