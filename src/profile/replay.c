#include "profile/replay.h"

#if defined(__x86_64__)
#define THIS_MACHINE "x86_64"
#elif defined(__aarch64__)
#define THIS_MACHINE "aarch64"
#else
#define THIS_MACHINE NULL
#endif

static struct tally_error *learn_from_header(struct replay *replay)
{
	const struct perfdata_header *header = replay->header;
	struct dso_table *dsos = tracker_dsos(replay->tracker);

	dsos->kernel.release = header->os_release;
	while (replay->build_ids_known < header->build_ids.count) {
		struct recorded_build_id entry = header->build_ids.items[replay->build_ids_known++];
		struct build_id id = build_id_from(entry.bytes, entry.size);

		TRY(dso_expect_build_id(dsos, entry.path, &id));
	}
	return NULL;
}

struct tally_error *replay_open(struct replay *replay, const char *path,
				const struct tracker_options *options)
{
	TRY(perfdata_open(path, &replay->file));
	replay->header = perfdata_header(replay->file);
	TRY(tracker_open(options, &replay->tracker));
	return learn_from_header(replay);
}

static void count_record(struct replay_totals *totals, const struct record *record)
{
	totals->records[record->type]++;
	if (record->type == PERF_RECORD_LOST)
		totals->lost_in_rings += record->lost;
	if (record->type == PERF_RECORD_LOST_SAMPLES)
		*(record->time ? &totals->lost_in_hardware : &totals->lost_restated) +=
			record->lost;
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	totals->branch_entries += record->sample.branch_count;
	totals->last_time = MAX(totals->last_time, record->time);
	if (!totals->first_time || record->time < totals->first_time)
		totals->first_time = record->time;
}

/* Without sample_id_all, maps have no time, and only the file's order ties samples to them. */
static bool needs_sorting(const struct perfdata_record *stored)
{
	return stored->event->attr.sample_id_all && stored->record.time &&
	       stored->record.time != UINT64_MAX;
}

/* Reads one record. Sets `ready` if it has become the current one, rather than being queued. */
static struct tally_error *read_one(struct replay *replay, bool *ready)
{
	const struct perfdata_record *stored;

	TRY(perfdata_next(replay->file, &stored));
	if (!stored) {
		replay->at_end = true;
		order_finish(&replay->order);
		return NULL;
	}
	count_record(&replay->totals, &stored->record);
	if (stored->record.type == TOOL_RECORD_FINISHED_ROUND)
		order_end_round(&replay->order);
	if (!stored->event)
		return learn_from_header(replay);
	if (needs_sorting(stored))
		return order_push_from(&replay->order, stored->offset, stored->record.time,
				       stored->event, stored->bytes.at, stored->bytes.left);
	replay->current = *stored;
	*ready = true;
	return NULL;
}

static struct tally_error *advance(struct replay *replay, bool *ready)
{
	struct perfdata_record *current = &replay->current;

	for (*ready = false; !*ready;) {
		const struct queued_record *queued = order_pop(&replay->order);

		if (queued) {
			current->event = queued->owner;
			current->offset = queued->offset;
			current->bytes = cursor_over(queued->bytes, queued->size,
						     replay->header->big_endian);
			*ready = record_decode(&current->event->attr, current->bytes,
					       &current->record);
		} else if (replay->at_end) {
			break;
		} else {
			TRY(read_one(replay, ready));
		}
	}
	return NULL;
}

static bool reads_counters(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE &&
	       record->sample.counters.format & PERF_FORMAT_ID;
}

/* Makes the current sample that of its next counter. Sets `ready` if that one has advanced. */
static struct tally_error *take_counter(struct replay *replay, bool *ready)
{
	struct record *record = &replay->current.record;
	struct sample_counter counter = sample_counter(&record->sample, replay->next_counter++);
	const struct recorded_event *event = header_event_with_id(replay->header, counter.id, NULL);
	size_t number;

	if (!event)
		return NULL;

	/* An inherited counter keeps one id, but counts each thread apart. */
	uint64_t key[] = { counter.id, event->attr.inherit ? (uint32_t)record->tid : 0 };

	TRY(intern_add(&replay->counter_keys, key, sizeof(key), &number));
	TRY(array_resize(&replay->counter_values, replay->counter_keys.keys.count));

	uint64_t *last = &replay->counter_values.items[number];

	/* A count that went back belongs to a new thread with an old id. */
	record->sample.period = counter.value - (counter.value >= *last ? *last : 0);
	*last = counter.value;
	replay->current.event = event;
	*ready = record->sample.period;
	return NULL;
}

static struct tally_error *count_sample(struct replay *replay)
{
	struct replay_totals *totals = &replay->totals;
	size_t index = replay->current.event->index;

	if (index >= totals->events.count)
		TRY(array_resize(&totals->events, index + 1));
	totals->events.items[index].samples++;
	totals->events.items[index].period += replay->current.record.sample.period;
	return NULL;
}

struct tally_error *replay_next(struct replay *replay, const struct perfdata_record **record)
{
	const struct record *current = &replay->current.record;

	*record = NULL;
	for (bool ready = false; !ready;) {
		if (reads_counters(current) &&
		    replay->next_counter < current->sample.counters.count) {
			TRY(take_counter(replay, &ready));
			continue;
		}
		TRY(advance(replay, &ready));
		if (!ready)
			return NULL;
		replay->next_counter = 0;
		ready = !reads_counters(current);
	}
	*record = &replay->current;
	if (current->type == PERF_RECORD_SAMPLE)
		return count_sample(replay);
	return tracker_feed(replay->tracker, current);
}

uint64_t replay_lost(const struct replay *replay)
{
	const struct replay_totals *totals = &replay->totals;

	return totals->lost_in_hardware + MAX(totals->lost_in_rings, totals->lost_restated);
}

const char *replay_machine(const struct replay *replay)
{
	return replay->header->arch ? replay->header->arch : THIS_MACHINE;
}

void replay_close(struct replay *replay)
{
	perfdata_close(replay->file);
	tracker_close(replay->tracker);
	order_free(&replay->order);
	array_free(&replay->totals.events);
	intern_free(&replay->counter_keys);
	array_free(&replay->counter_values);
	*replay = (struct replay){ 0 };
}
