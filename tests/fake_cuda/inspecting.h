// What the fake's evaluator needs of its range profiler.
#pragma once

#include <cupti_profiler_host.h>

CUpti_Profiler_Host_Object* range_evaluator();
bool is_range_metric(const char* metric);
double range_value_of(const char* metric, const uint8_t* image);
