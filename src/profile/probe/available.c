#include "profile/probe/available.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "event/emulated.h"
#include "kernel/perf.h"
#include "machine/tracepoint.h"
#include "profile/probe/catalogue.h"
#include "sample/fallback.h"

enum {
	USUAL_PERIOD = 1000000,
	RARE_PERIOD = 10000, /* for misses */
};

struct lister {
	const struct probe_search *search;
	probe_visitor *visit;
	void *context;
	struct intern seen;
	enum choice tracepoints_open[2]; /* those that fire in user space, and the others */
};

static struct tally_error *add_name(void *name, struct tally_events *list)
{
	return events_add(list, name);
}

static bool is_wanted(char *const *patterns, const char *event, const char *probe)
{
	for (char *const *pattern = patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, event, FNM_CASEFOLD) ||
		    !fnmatch(*pattern, probe, FNM_CASEFOLD))
			return true;
	return !*patterns;
}

static bool kernel_can_fire(struct tally_event event, enum probe_mode mode)
{
	bool is_kernel_only = perf_is_kernel_only(&event);

	probe_mode_apply(mode == PROBE_ALL && is_kernel_only ? PROBE_KERNEL : mode, &event);
	return !(mode == PROBE_USER && is_kernel_only) && kernel_can_sample(&event, 0);
}

static bool can_fire(struct lister *lister, const struct tally_event *event, enum probe_mode mode)
{
	if (event->source != SOURCE_KERNEL)
		return event->source == SOURCE_SOFT && mode != PROBE_KERNEL;
	if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY) ||
	    event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT))
		return false;
	if (event->attr.perf.type != PERF_TYPE_TRACEPOINT)
		return kernel_can_fire(*event, mode);

	/* Closing a tracepoint takes the kernel many milliseconds, so one stands for its kind. */
	enum choice *opens = &lister->tracepoints_open[perf_is_kernel_only(event)];

	if (*opens == CHOICE_DEFAULT)
		*opens = kernel_can_fire(*event, PROBE_ALL) ? CHOICE_YES : CHOICE_NO;
	return mode == PROBE_ALL && *opens == CHOICE_YES;
}

static uint64_t soft_period(uint64_t event)
{
	if (event == SOFT_SYSCALLS)
		return 1;
	if (event == SOFT_CYCLES || event == SOFT_L1D_LOADS || event == SOFT_L1D_STORES)
		return USUAL_PERIOD;
	return event == SOFT_ATOMICS || soft_event_is_modelled(event) ? RARE_PERIOD : USUAL_PERIOD;
}

static uint64_t fitting_period(const struct tally_event *event)
{
	uint32_t type = event->attr.perf.type;

	if (type == PERF_TYPE_TRACEPOINT || (type == PERF_TYPE_SOFTWARE && !event_is_clock(event)))
		return 1;
	return event->source == SOURCE_SOFT ? soft_period(event->attr.perf.config) : USUAL_PERIOD;
}

static struct tally_error *offer_probe(struct lister *lister, const char *spelled,
				       const struct tally_event *event, enum probe_mode mode)
{
	AUTO_TEXT struct text name = { 0 };

	text_printf(&name, "%s-%s-%" PRIu64, spelled, probe_mode_names[mode],
		    fitting_period(event));
	TRY(text_check(&name));
	if (!is_wanted(lister->search->patterns, spelled, name.bytes) ||
	    !can_fire(lister, event, mode))
		return NULL;
	lister->visit(lister->context, &(struct available_probe){ name.bytes, spelled, mode,
								  event->source == SOURCE_SOFT,
								  event_is_modelled(event) });
	return NULL;
}

static struct tally_error *list_event(void *context, const char *name)
{
	struct lister *lister = context;
	const struct probe_search *search = lister->search;
	size_t known = lister->seen.keys.count, number;
	AUTO_EVENTS struct tally_events *list = NULL;
	AUTO_TEXT struct text spelled = { 0 };

	TRY(intern_add(&lister->seen, name, strlen(name), &number));
	/* One that needs a parameter, or a source that is missing, cannot fire by its name. */
	if (number < known || error_discard(events_build(search->machine, search->mode, true,
							 add_name, (void *)name, &list)))
		return NULL;
	append_probe_spelling(&spelled, name);
	TRY(text_check(&spelled));
	for (enum probe_mode mode = 0; mode < PROBE_MODE_COUNT; mode++)
		TRY(offer_probe(lister, spelled.bytes, array_last(&list->events), mode));
	return NULL;
}

struct tally_error *probes_each_available(const struct probe_search *search, probe_visitor *visit,
					  void *context)
{
	struct lister lister = { search, visit, context };
	struct tally_error *error = catalogue_each_event(search->machine, list_event, &lister);

	/* Tracepoints that cannot be read cannot fire either. */
	if (!error && !error_discard(tracefs_locate(search->machine)))
		error = catalogue_each_tracepoint(search->machine, list_event, &lister);
	intern_free(&lister.seen);
	return error;
}
