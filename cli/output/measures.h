/* What the reports of check and compare share: gauges, and the functions that changed. */
#pragma once

#include "measure/gauge.h"
#include "model/setup.h"
#include "output/document.h"
#include "output/json.h"
#include "profile/function_counts.h"

/* The largest changes, and one row for the rest. They are in `gauge`, or for NULL in instructions.
 */
void show_function_changes(struct document *document, const struct gauge *gauge,
			   const struct function_changes *changes);

/* All of them, as the members "functions" and "functions_estimated". */
void json_put_function_changes(struct json *json, const struct function_changes *changes);

/* A gauge's members, into the object that is open. */
void json_put_gauge(struct json *json, const struct gauge *gauge);

/* As a line, and as the member "model". For all zeroes, each adds nothing. */
void show_model(struct document *document, const struct model_setup *model);
void json_put_model(struct json *json, const struct model_setup *model);
