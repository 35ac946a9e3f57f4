#include "snapshot/trigger.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define RETURN_SUFFIX "%return"
#define SYNTAX "write FUNCTION, kernel:FUNCTION or ./FILE:FUNCTION, and add %%return for its return"

/* The last colon that is not half of C++'s "::", nor in a tag such as "[abi:cxx11]". */
static const char *end_of_place(const char *text)
{
	const char *found = NULL;

	for (const char *at = text; *at && *at != '['; at++)
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (at[0] == ':')
			found = at;
	return found;
}

static struct tally_error *parse_place(const char *text, size_t length, struct trigger *trigger)
{
	AUTO_FREE char *place = strndup(text, length);

	if (!place)
		return error_no_memory();
	trigger->in_kernel = !strcmp(place, "kernel");
	if (trigger->in_kernel)
		return NULL;
	trigger->path = realpath(place, NULL);
	if (trigger->path)
		return NULL;
	return error_with_remedy(
		error_at(error_input_errno(errno, "cannot find the file '%s'", place), text, 0,
			 length),
		SYNTAX);
}

struct tally_error *trigger_parse(const char *text, struct trigger *trigger)
{
	const char *colon = end_of_place(text), *name = colon ? colon + 1 : text;
	const char *percent = strrchr(name, '%');
	size_t length = strlen(name);

	*trigger = (struct trigger){ .text = text };
	if (colon)
		TRY(parse_place(text, (size_t)(colon - text), trigger));
	/* C++'s operator% and operator%= end in no word. */
	if (percent && percent[1] && percent[1] != '=') {
		if (strcmp(percent, RETURN_SUFFIX))
			return error_with_remedy(
				error_at(error_input("unknown suffix '%s'", percent), text,
					 (size_t)(percent - text), strlen(percent)),
				"the only one is '%s'", RETURN_SUFFIX);
		trigger->at_return = true;
		length = (size_t)(percent - name);
	}
	if (!length)
		return error_with_remedy(error_input("'--at %s' names no function", text), SYNTAX);
	trigger->search.name = trigger->function = strndup(name, length);
	return trigger->function ? NULL : error_no_memory();
}

void trigger_free(struct trigger *trigger)
{
	free(trigger->function);
	free(trigger->path);
}

/* glibc's loader has private copies of strlen, mmap and others, which would always fire first. */
static bool is_left_out(const struct trigger *trigger, const char *path)
{
	if (trigger->path)
		return strcmp(trigger->path, path);
	return !trigger->in_kernel && !fnmatch("*/ld-linux*.so*", path, 0) &&
	       fnmatch("_dl_*", trigger->function, 0) && fnmatch("__tls_*", trigger->function, 0);
}

struct tally_error *trigger_find(struct trigger *trigger, struct symbolizer *symbolizer,
				 const char *path, symbol_list *functions)
{
	struct image *image;

	functions->count = 0;
	if (is_left_out(trigger, path))
		return NULL;
	TRY(trigger->in_kernel ? symbolizer_kernel(symbolizer, NULL, &image)
			       : symbolizer_file(symbolizer, path, NULL, &image));
	return function_search_in(&trigger->search, image, functions);
}

struct tally_error *trigger_check_found(const struct trigger *trigger)
{
	if (trigger->search.found)
		return NULL;
	return function_search_failure(&trigger->search,
				       trigger->in_kernel ? "the kernel" :
							    trigger->path ?: "the command or its libraries");
}
