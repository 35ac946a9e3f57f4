#include "count/stored/reader.h"

#include "count/stored/events.h"
#include "count/stored/numbers.h"
#include "perfdata/stream.h"

enum {
	CELL_LIMIT = 1 << 22
};

/* In a pipe the header comes as records, all of them before the first that needs the events. */
static struct tally_error *need_events(struct counts_reader *reader)
{
	if (reader->events)
		return NULL;
	TRY(stored_events_open(perfdata_header(reader->file), &reader->events));
	return table_init(&reader->table, reader->events);
}

static struct tally_error *take_update(struct counts_reader *reader, struct cursor *in)
{
	bool events_are_in_use = reader->table.places.count;
	struct cursor ahead = *in;

	if (cursor_u64(&ahead) == EVENT_UPDATE_NAME) /* the header has taken it */
		return NULL;
	TRY(need_events(reader));
	return stored_events_update(perfdata_header(reader->file), in,
				    events_are_in_use ? NULL : reader->events, &reader->table,
				    &reader->strings);
}

static struct tally_error *take_count(struct counts_reader *reader, struct cursor *in,
				      uint16_t misc)
{
	struct stored_count count = take_stored_count(in, misc);
	const struct recorded_event *event =
		header_event_with_id(perfdata_header(reader->file), count.id, NULL);

	TRY(need_events(reader));
	in->overrun |= !event || event->index >= reader->table.outcomes.count ||
		       count.cpu >= CPU_LIMIT || reader->counts.count == CELL_LIMIT;
	if (in->overrun || !event)
		return NULL;
	return array_push(&reader->counts, (struct pending_count){ event->index, count });
}

static struct tally_error *add_place(struct counts_reader *reader, struct count_place place)
{
	if ((reader->table.places.count + 1) * reader->table.outcomes.count > CELL_LIMIT)
		return error_input("'%s' has more than %d counts in a round",
				   perfdata_name(reader->file), CELL_LIMIT);
	return table_add_place(&reader->table, place);
}

/* The places are the CPUs that the first round has counts for, or else the threads. */
static struct tally_error *make_places(struct counts_reader *reader)
{
	bool of_tasks = reader->threads.count && reader->threads.items[0].tid != -1;

	TRY(array_resize(&reader->place_of_cpu, CPU_LIMIT));
	array_for_each(count, &reader->counts)
		if (count->stored.cpu >= 0 && !of_tasks)
			reader->place_of_cpu.items[count->stored.cpu] = reader->on_cpus = true;
	for (int cpu = 0; reader->on_cpus && cpu < CPU_LIMIT; cpu++) {
		if (!reader->place_of_cpu.items[cpu])
			continue;
		TRY(add_place(reader, (struct count_place){ -1, cpu }));
		reader->place_of_cpu.items[cpu] = reader->table.places.count;
	}
	for (size_t i = 0; !reader->on_cpus && i < reader->threads.count; i++) {
		struct count_place place = { reader->threads.items[i].tid, -1 };

		memcpy(place.comm, reader->threads.items[i].comm, sizeof(place.comm));
		TRY(add_place(reader, place));
	}
	return NULL;
}

/* NULL for a place that the first round lacked. */
static struct cell *cell_of(const struct counts_reader *reader, const struct pending_count *count)
{
	size_t place = count->stored.thread;

	if (reader->on_cpus)
		place = count->stored.cpu < 0 ? 0
					      : reader->place_of_cpu.items[count->stored.cpu] - 1;
	return place < reader->table.places.count ? table_cell(&reader->table, place, count->event)
						  : NULL;
}

/* Counts that share a cell, as those of one thread on several CPUs do, are added up. */
static bool fill_cells(struct counts_reader *reader)
{
	array_for_each(count, &reader->counts) {
		uint16_t state = count->stored.state;

		if (!cell_of(reader, count))
			return false;
		*cell_of(reader, count) = (struct cell){ .state = state < COUNT_OF(stored_states)
									  ? stored_states[state]
									  : CELL_UNREADABLE };
	}
	array_for_each(count, &reader->counts) {
		struct raw_count *sum = &cell_of(reader, count)->count;

		sum->value += count->stored.value;
		sum->enabled += count->stored.enabled;
		sum->running += count->stored.running;
	}
	reader->counts.count = 0;
	return true;
}

/* perf stores nothing for an event that it could not open, and tally only the reason. */
static void mark_refused(struct count_table *table, bool is_from_perf)
{
	for (size_t event = 0; event < table->outcomes.count; event++) {
		struct event_outcome *outcome = &table->outcomes.items[event];
		bool has_counts = false;

		for (size_t place = 0; place < table->places.count; place++)
			has_counts |= table_cell(table, place, event)->state != CELL_ABSENT;
		if (!has_counts && !outcome->refusal && is_from_perf)
			outcome->refusal = error_unsupported("the recorder could not count it");
		for (size_t place = 0; outcome->refusal && place < table->places.count; place++)
			if (table_cell(table, place, event)->state == CELL_ABSENT)
				table_cell(table, place, event)->state = CELL_REFUSED;
	}
}

static struct tally_error *take_round(struct counts_reader *reader, struct cursor *in)
{
	struct count_table *table = &reader->table;
	struct stored_round round = take_stored_round(in);
	bool is_first = !table->places.count;

	TRY(need_events(reader));
	table->elapsed_ns = round.time_ns;
	table->enabled_ns = round.enabled_ns;
	if (is_first)
		TRY(make_places(reader));
	in->overrun |= !table->places.count || !fill_cells(reader);
	if (is_first)
		mark_refused(table, round.is_from_perf);
	return NULL;
}

static struct tally_error *take(struct counts_reader *reader, const struct record *record,
				struct cursor *in)
{
	switch (record->type) {
	case TOOL_RECORD_EVENT_UPDATE:
		return take_update(reader, in);
	case TOOL_RECORD_THREAD_MAP:
		return take_stored_threads(in, &reader->threads);
	case TOOL_RECORD_STAT_CONFIG:
		take_stored_settings(in, reader->settings);
		return NULL;
	case TOOL_RECORD_STAT:
		return take_count(reader, in, record->misc);
	case TOOL_RECORD_STAT_ROUND:
		return take_round(reader, in);
	default:
		return NULL;
	}
}

struct tally_error *counts_reader_next(struct counts_reader *reader, bool *found)
{
	const struct perfdata_record *next;

	do {
		TRY(perfdata_next(reader->file, &next));
		*found = next;
		if (!next)
			return NULL;

		struct cursor body = next->record.body;

		TRY(take(reader, &next->record, &body));
		if (body.overrun)
			return error_corrupt(
				perfdata_name(reader->file), next->offset,
				"a record of counts is cut short, or fits no event or place");
	} while (next->record.type != TOOL_RECORD_STAT_ROUND);
	return NULL;
}

struct tally_error *counts_reader_open(struct counts_reader *reader, const char *path)
{
	bool found;

	TRY(perfdata_open(path, &reader->file));
	reader->settings[SETTING_AGGREGATION] = STORED_ALL;
	reader->settings[SETTING_SCALE] = true;
	TRY(counts_reader_next(reader, &found));
	if (!found)
		return error_with_remedy(
			error_input("'%s' holds no counts", perfdata_name(reader->file)), "%s",
			perfdata_warning(reader->file)
				?: "'tally stat record' stores them; 'tally report' shows samples");
	return NULL;
}

static enum aggregation recorded_aggregation(const struct counts_reader *reader)
{
	const char *version = perfdata_header(reader->file)->version;
	bool is_renumbered = version && *version <= '9' && strverscmp(version, "6.5") >= 0;
	uint64_t stored = reader->settings[SETTING_AGGREGATION];

	if (!reader->on_cpus)
		return stored > STORED_ALL ? AGGREGATE_THREAD : AGGREGATE_ALL;
	if (stored >= COUNT_OF(stored_aggregations) || stored == STORED_BY_THREAD ||
	    (is_renumbered && stored >= STORED_BY_CORE))
		return AGGREGATE_ALL;
	return stored_aggregations[stored];
}

struct tally_error *counts_reader_aggregation(const struct counts_reader *reader,
					      enum aggregation *by)
{
	const struct perfdata_header *header = perfdata_header(reader->file);
	enum perfdata_feature needed;

	if (*by == AGGREGATE_ALL)
		*by = recorded_aggregation(reader);
	if (*by != AGGREGATE_ALL && (*by == AGGREGATE_THREAD) == reader->on_cpus)
		return error_input("the recording counted %s, so cannot be shown by %s",
				   reader->on_cpus ? "CPUs" : "tasks", aggregation_key(*by));
	needed = *by == AGGREGATE_NODE ? FEATURE_NUMA_TOPOLOGY : FEATURE_CPU_TOPOLOGY;
	if (*by == AGGREGATE_ALL || *by == AGGREGATE_CPU || *by == AGGREGATE_THREAD ||
	    header->has_feature[needed])
		return NULL;
	return error_with_remedy(error_input("the recording lacks its machine's topology"),
				 "-A shows each CPU");
}

void counts_reader_close(struct counts_reader *reader)
{
	table_release(&reader->table);
	tally_events_free(reader->events);
	array_free(&reader->threads);
	array_free(&reader->counts);
	array_free(&reader->place_of_cpu);
	arena_free(&reader->strings);
	perfdata_close(reader->file);
}
