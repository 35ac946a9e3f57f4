/* The caveats that follow from a recording's header and totals. */
#include <inttypes.h>
#include <sys/utsname.h>

#include "profile/feed/source.h"

static bool filters_branches(const struct perf_event_attr *attr)
{
	const uint64_t all_kinds = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_CALL_STACK;

	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       !(attr->branch_sample_type & all_kinds);
}

static void caveats_of_event(struct caveats *caveats, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (recorded_event_is_modelled(event))
		caveats_add(caveats, CAVEAT_MODELLED,
			    "'%s' is modelled, and was not measured on a processor", event->name);
	if (event_is_emulated(event))
		caveats_add(caveats, CAVEAT_EMULATED,
			    "'%s' is emulated by the software PMU, and covers user space only",
			    event->name);
	else if (attr->exclude_kernel && !attr->exclude_user)
		caveats_add(caveats, CAVEAT_USER_ONLY, "'%s' covers user space only", event->name);
	if (event->filter)
		caveats_add(caveats, CAVEAT_FILTERED, "'%s' was filtered by: %s", event->name,
			    event->filter);
	if (filters_branches(attr))
		caveats_add(caveats, CAVEAT_FILTERED,
			    "the branches of '%s' were filtered by their kind", event->name);
}

/* Profile converters give each stack one vote, which is fair only if all periods are equal. */
void feed_doubt_unweighted_branches(struct feed *feed, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool counts_branches =
		attr->type == PERF_TYPE_HARDWARE &&
		(attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;

	if (attr->freq && (counts_branches || event_is_emulated(event)))
		caveats_add(&feed->caveats, CAVEAT_UNEQUAL_PERIODS,
			    "the branch stacks of '%s' stand for unequal periods, so slow "
			    "code has too many; add -F +period, or record with -c",
			    event->name);
}

/* A file with neither build id nor stamp is trusted on the machine of the recording. */
static void doubt_names(struct caveats *caveats, const struct feed *feed)
{
	const char *hostname = feed->header->hostname;
	struct utsname here;
	bool is_foreign = hostname && !uname(&here) && strcmp(hostname, here.nodename);

	array_for_each(entry, &tracker_dsos(feed->tracker)->dsos) {
		const struct dso *dso = *entry;

		if (!dso || !dso->gave_unverified_names)
			continue;
		if (is_foreign) {
			caveats_add(caveats, CAVEAT_NAMES,
				    "names may be wrong: the recording is from '%s', and has no "
				    "build id to check this machine's '%s' against; --symfs takes "
				    "a copy of that machine's files",
				    hostname, dso->path);
			return;
		}
		if (dso_may_have_changed(dso, perfdata_modified_ns(feed->file)))
			caveats_add(caveats, CAVEAT_CHANGED_FILE,
				    "names may be wrong: '%s' has changed since it was recorded, "
				    "and the recording has no build id for it; record again",
				    dso->path);
	}
}

static struct tally_error *describe_filters(struct feed *feed)
{
	const struct feed_totals *totals = &feed->totals;
	AUTO_TEXT struct text filters = { 0 };
	uint64_t samples = 0, left_out = 0;

	array_for_each(event, &totals->events)
		samples += event->samples;
	filter_describe(&feed->options.only, &filters);
	array_for_each(event, &totals->left_out)
		left_out += event->samples;
	if (feed->options.only.are_of_rows)
		caveats_add(&feed->caveats, CAVEAT_FILTERED,
			    "filtered by%s: other rows are hidden; the table's percentages are of "
			    "%" PRIu64 " samples",
			    text_string(&filters), samples - totals->samples_left_out + left_out);
	else if (filters.length && feed->options.only.is_absolute)
		caveats_add(&feed->caveats, CAVEAT_FILTERED,
			    "filtered by%s: %" PRIu64 " of the %" PRIu64 " samples are shown; the "
			    "table's percentages are of %" PRIu64,
			    text_string(&filters), samples - totals->samples_left_out, samples,
			    samples - totals->samples_left_out + left_out);
	else if (filters.length)
		caveats_add(&feed->caveats, CAVEAT_FILTERED,
			    "filtered by%s: percentages are of %" PRIu64 " of the %" PRIu64
			    " samples",
			    text_string(&filters), samples - totals->samples_left_out, samples);
	if (totals->chains_cut)
		caveats_add(&feed->caveats, CAVEAT_FILTERED,
			    "filtered by --max-stack %" PRIu64 ": %" PRIu64
			    " call chains lack their outer frames",
			    feed->options.max_stack, totals->chains_cut);
	return text_check(&filters);
}

/* Whoever runs a live source knows better what it missed, and what to do about that. */
static void describe_recording(struct feed *feed)
{
	struct caveats *caveats = &feed->caveats;

	if (!feed->options.symfs)
		doubt_names(caveats, feed);
	if (feed->header->partial)
		caveats_add(caveats, CAVEAT_PARTIAL, "the samples are partial: %s",
			    feed->header->partial);
	if (perfdata_warning(feed->file))
		caveats_add(caveats, CAVEAT_CUT_SHORT, "%s", perfdata_warning(feed->file));
	if (feed_lost(feed))
		caveats_add(caveats, CAVEAT_LOST,
			    "the recording lost %" PRIu64 " samples or records; %s",
			    feed_lost(feed),
			    feed->totals.lost_in_rings
				    ? "record with a larger -m, or sample less often"
				    : "it tells of no full buffer, so sample less often");
}

struct tally_error *feed_add_last_caveats(struct feed *feed)
{
	const struct feed_totals *totals = &feed->totals;
	struct caveats *caveats = &feed->caveats;

	if (feed->costs) {
		feed_explain_names(feed);
		if (!feed->options.symfs)
			doubt_names(caveats, feed);
		return caveats_check(caveats);
	}
	for (size_t i = 0; i < totals->events.count; i++)
		if (totals->events.items[i].samples)
			caveats_of_event(caveats, feed->header->events.items[i]);
	if (totals->records[PERF_RECORD_THROTTLE])
		caveats_add(caveats, CAVEAT_THROTTLED,
			    "the kernel throttled sampling %" PRIu64
			    " times, and took no samples meanwhile",
			    totals->records[PERF_RECORD_THROTTLE]);
	TRY(describe_filters(feed));
	feed_explain_names(feed);
	if (feed->file)
		describe_recording(feed);
	if (feed->order.misplaced)
		caveats_add(caveats, CAVEAT_NAMES,
			    "%" PRIu64 " records are too far out of time order to be sorted, "
			    "and may have wrong names",
			    feed->order.misplaced);
	return caveats_check(caveats);
}
