/* Finding a probe's events, and giving them its mode, mask and period. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "profile/probe/catalogue.h"
#include "profile/probe/probe.h"

struct search {
	struct text wanted, offered; /* both as a probe spells them */
	struct text found;           /* as perf does */
	struct nearest nearest;
};

static void search_free(struct search *search)
{
	text_free(&search->wanted);
	text_free(&search->offered);
	text_free(&search->found);
}

static struct tally_error *offer(void *context, const char *name)
{
	struct search *search = context;

	if (search->found.length)
		return NULL;
	text_truncate(&search->offered, 0);
	append_probe_spelling(&search->offered, name);
	if (!strcasecmp(text_string(&search->offered), text_string(&search->wanted)))
		text_append_string(&search->found, name);
	nearest_offer(&search->nearest, text_string(&search->offered));
	return text_check(&search->offered) ?: text_check(&search->found);
}

/* A name may hold both _ and -, so only the machine's own names can tell which is which. */
static struct tally_error *add_by_search(const struct probe *probe, const char *typed,
					 struct tally_events *list)
{
	CLEANUP(search_free) struct search search = { 0 };
	bool is_tracepoint = strchr(typed, ':');

	append_probe_spelling(&search.wanted, typed);
	TRY(text_check(&search.wanted));
	search.nearest = nearest_to(search.wanted.bytes);
	TRY(is_tracepoint ? catalogue_each_tracepoint(list->machine, offer, &search)
			  : catalogue_each_event(list->machine, offer, &search));
	if (search.found.length)
		return events_add(list, search.found.bytes);
	return probe_blame(probe, probe->event,
			   nearest_suggest(&search.nearest,
					   error_input("unknown event '%s'", typed),
					   "'tally cpc -l' lists the probes"));
}

/* The dashes that are by far the commonest: all of a plain name's, or those between slashes. */
static void restore_dashes(char *name)
{
	for (char *at = strchr(name, '/') ?: name; *at; at++)
		if (*at == '_')
			*at = '-';
}

static struct tally_error *add_by_name(const struct probe *probe, struct tally_events *list)
{
	const char *start = probe->name + probe->event.offset;
	AUTO_FREE char *typed = strndup(start, probe->event.length);
	AUTO_FREE char *dashed = strndup(start, probe->event.length);

	if (!typed || !dashed)
		return error_no_memory();
	if (strpbrk(typed, "{}"))
		return probe_blame(probe, probe->event,
				   error_input("a probe has one event, and not a group"));
	restore_dashes(dashed);

	AUTO_ERROR struct tally_error *refusal = events_add(list, typed);

	if (!refusal || !error_discard(events_add(list, dashed)))
		return NULL;
	/* The parser knows best what is wrong with terms, and with rights. */
	if (strchr(typed, '=') || tally_error_get_kind(refusal) != TALLY_ERROR_INPUT)
		return TAKE(refusal);
	return add_by_search(probe, typed, list);
}

static struct tally_error *apply_mask(const struct probe *probe, struct tally_event *event)
{
	const struct pmu_format *field = NULL;
	uint32_t type = event->attr.perf.type;

	if (event->pmu && (type == event->pmu->type || type == PERF_TYPE_RAW))
		TRY(pmu_find_format(event->pmu, "umask", &field));
	if (!field && !probe->mask)
		return NULL;
	if (!field)
		return error_with_remedy(error_input("'%s' takes no unit mask", event->label),
					 "leave the mask out, or name one of the CPU's own events");
	if (probe->mask > pmu_format_largest(field))
		return error_with_remedy(
			error_input("the mask %#" PRIx64 " is too large", probe->mask),
			"%s takes up to %#" PRIx64, event->pmu->name, pmu_format_largest(field));
	attr_set_config(&event->attr, field->word,
			(attr_config(&event->attr, field->word) & ~field->mask) |
				pmu_format_deposit(field, probe->mask));
	return NULL;
}

void probe_mode_apply(enum probe_mode mode, struct tally_event *event)
{
	struct perf_event_attr *attr = &event->attr.perf;

	attr->exclude_user = mode == PROBE_KERNEL;
	attr->exclude_kernel = mode == PROBE_USER;
	attr->exclude_hv = event->privilege_chosen = mode != PROBE_ALL;
}

static struct tally_error *configure(const struct probe *probe, struct tally_event *event)
{
	if (event->privilege_chosen || event->attr.perf.sample_period)
		return probe_blame(probe, probe->event,
				   error_input("a probe's event cannot have a mode or period of "
					       "its own"));

	struct tally_error *error = probe->mask_text.length ? apply_mask(probe, event) : NULL;

	if (error)
		return probe_blame(probe, probe->mask_text, error);
	probe_mode_apply(probe->mode, event);
	event->attr.perf.sample_period = probe->period;
	return NULL;
}

struct tally_error *probes_add_events(void *probes, struct tally_events *list)
{
	array_for_each(probe, (probe_list *)probes) {
		size_t first = list->events.count;

		probe->first_origin = list->origin_count;
		TRY(add_by_name(probe, list));
		probe->end_origin = list->origin_count;
		for (size_t i = first; i < list->events.count; i++)
			TRY(configure(probe, &list->events.items[i]));
	}
	return NULL;
}
