/* What the reports of check and compare share: gauges, and the functions that changed. */
#pragma once

#include "measure/gauge.h"
#include "output/document.h"
#include "output/json.h"
#include "profile/function_counts.h"

/* The largest changes, and one row for the rest. */
void show_function_changes(struct document *document, const struct function_changes *changes);

/* All of them, as the members "functions" and "functions_estimated". */
void json_put_function_changes(struct json *json, const struct function_changes *changes);

/* A gauge's members, into the object that is open. */
void json_put_gauge(struct json *json, const struct gauge *gauge);
