/* The software PMU's count of each instruction as the source of a feed. */
#include "profile/feed/source.h"
#include "soft/abi/event.h"
#include "soft/host/profile.h"

/* Steps over the entries in the same file and function as `point`, and gives their sum. */
static struct tally_error *sum_neighbours(struct feed *feed, const struct code_point *point,
					  uint64_t *sum)
{
	const char *path = feed->exact.next->path;

	for (; feed->exact.next < feed->exact.end && feed->exact.next->path == path;
	     feed->exact.next++) {
		const struct symbol *symbol = NULL;

		if (point->dso->image)
			TRY(image_symbol_at(point->dso->image, feed->exact.next->offset, &symbol));
		if (symbol != point->symbol)
			break;
		*sum += feed->exact.next->count;
	}
	return NULL;
}

static struct tally_error *read_entries(struct feed *feed, bool *ready)
{
	const struct soft_profile_entry *first = feed->exact.next;
	struct feed_item *sample = &feed->current;

	if (first == feed->exact.end) {
		feed_finish(feed);
		return NULL;
	}
	*sample = (struct feed_item){ .record = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						  .pid = -1, .tid = -1, .cpu = -1 },
				      .event = feed->header->events.items[0] };
	TRY(tracker_resolve_in_file(feed->tracker, first->path, first->offset, &sample->point));
	TRY(sum_neighbours(feed, sample->point, &sample->record.sample.period));
	feed_count(feed, &sample->record);
	*ready = true;
	return NULL;
}

struct tally_error *feed_open_exact(struct feed *feed, const struct feed_options *options,
				    const struct soft_profile_entry *entries, size_t count)
{
	static const struct perf_event_attr instructions = { .type = SOFT_PMU_TYPE,
							     .config = SOFT_INSTRUCTIONS,
							     .exclude_kernel = true };

	TRY(feed_open_live(feed, options));
	feed->exact.next = entries;
	feed->exact.end = count ? entries + count : entries;
	feed->read = read_entries;
	return feed_add_event(feed, &instructions, "instructions:u");
}
