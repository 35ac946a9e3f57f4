/* Records that are pushed into a feed as they are drained. */
#include <errno.h>

#include "profile/feed/source.h"
#include "sample/sampler.h"

struct tally_error *feed_open_live(struct feed *feed, const struct feed_options *options)
{
	feed->own_header.big_endian = BYTE_ORDER == BIG_ENDIAN;
	return feed_start(feed, options, true);
}

struct tally_error *feed_add_event(struct feed *feed, const struct perf_event_attr *attr,
				   const char *name)
{
	struct perfdata_header *header = &feed->own_header;
	struct recorded_event *event = arena_alloc(&header->arena, sizeof(*event));

	name = arena_strdup(&header->arena, name);
	if (!event || !name)
		return error_no_memory();
	*event = (struct recorded_event){ *attr, name, .is_named = true,
					  .index = header->events.count };
	header->revision++;
	return array_push(&header->events, event);
}

struct tally_error *feed_push(struct feed *feed, size_t event,
			      const struct perf_event_header *record)
{
	const struct recorded_event *owner =
		event < feed->header->events.count ? feed->header->events.items[event] : NULL;
	struct record decoded;

	if (!owner || !record_decode(&owner->attr, record_bytes(record), &decoded))
		return error_system(EPROTO, "a record of type %u is malformed", record->type);
	feed_count(feed, &decoded);
	/* A name depends on what came before, perhaps in another CPU's buffer. */
	return order_push(&feed->order, feed->options.unordered ? 0 : decoded.time, owner, record,
			  record->size);
}

struct tally_error *feed_push_sampled(struct feed *feed, const struct sampler *sampler,
				      const struct perf_event_header *record)
{
	const struct sample_plan *plan = sampler_plan(sampler);
	const struct sampled_event *owner = sampler_event_of(sampler, record);

	for (size_t i = feed->header->events.count; i < plan->events.count; i++)
		TRY(feed_add_event(feed, &plan->events.items[i].attr.perf,
				   plan->events.items[i].name));
	return feed_push(feed, owner ? (size_t)(owner - plan->events.items) : SIZE_MAX, record);
}
