/* Showing which functions gained or lost instructions. */
#pragma once

#include "output/json.h"
#include "trial/functions.h"
#include "trial/page.h"

/* The largest changes, and one row for the rest. */
void show_function_changes(struct page *page, const struct function_changes *changes);

/* All of them, as the members "functions" and "functions_estimated". */
void json_put_function_changes(struct json *json, const struct function_changes *changes);
