/* What --at names: [kernel:|PATH:]FUNCTION[%return]. */
#pragma once

#include "symbol/functions/function_search.h"

struct trigger {
	const char *text; /* as typed */
	char *function;
	char *path; /* the real path of the only file to look in, or NULL */
	bool in_kernel;
	bool at_return;
	bool has_fired;
	struct function_search search;
};

/* On failure too, the trigger is to be freed. */
MUST_CHECK struct tally_error *trigger_parse(const char *text, struct trigger *trigger);
void trigger_free(struct trigger *trigger);

/* The trigger's functions in a file; for a kernel trigger, `path` is ignored. */
MUST_CHECK struct tally_error *trigger_find(struct trigger *trigger, struct symbolizer *symbolizer,
					    const char *path, symbol_list *functions);

/* An error, with the nearest names, unless trigger_find() has found the function somewhere. */
MUST_CHECK struct tally_error *trigger_check_found(const struct trigger *trigger);
