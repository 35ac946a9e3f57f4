#include "common/context.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "common/message.h"
#include "event/emulated.h"
#include "event/geometry.h"

struct tally_error *context_open_machine(const struct context_options *options,
					 struct tally_machine **machine)
{
	struct tally_machine_options chosen = { sizeof(chosen), options->machine,
						options->events_dir };

	/* Tables load late or never, and a mistyped folder should not wait for that. */
	if (options->events_dir && access(options->events_dir, R_OK | X_OK))
		return error_input_errno(errno, "cannot read the folder '%s'", options->events_dir);
	TRY(tally_machine_open(&chosen, machine));
	(*machine)->may_mount_tracefs = true;
	return NULL;
}

struct tally_error *context_source_mode(const struct context_options *options,
					enum source_mode *mode)
{
	static const char *const names[] = {
		[SOURCE_MODE_AUTO] = "auto",
		[SOURCE_MODE_KERNEL] = "kernel",
		[SOURCE_MODE_SOFT] = "soft",
	};
	const char *name = options->source ? options->source : getenv("TALLY_SOURCE");

	if (options->soft && options->source && strcasecmp(options->source, "soft"))
		return error_input("--soft and --source %s contradict each other", options->source);
	if (options->soft)
		name = "soft";
	else if (!name || (!*name && !options->source))
		name = is_called_perf() ? "kernel" : "auto";
	for (*mode = 0; *mode < COUNT_OF(names); ++*mode)
		if (!strcasecmp(name, names[*mode]))
			return NULL;
	return error_with_remedy(error_input("unknown source '%s'", name),
				 "%s takes auto, kernel or soft",
				 options->source ? "--source" : "TALLY_SOURCE");
}

struct tally_error *context_shape_caches(const struct context_options *options,
					 struct tally_events *list)
{
	for (enum cache_level level = 0; level < CACHE_LEVEL_COUNT; level++) {
		if (!options->caches[level])
			continue;
		TRY(cache_shape_parse(options->caches[level], level, &list->model.caches[level]));
		if (!events_have_modelled(list))
			return error_with_remedy(
				error_input(
					"--%s shapes a modelled cache, and no event is modelled",
					cache_level_name(level)),
				"name one such as cycles or L1-dcache-load-misses, with --soft");
	}
	return NULL;
}

void note_event_warnings(const struct tally_events *list)
{
	array_for_each(warning, &list->warnings)
		note("warning: %s%s", *warning, soft_hint_for(*warning));
}
