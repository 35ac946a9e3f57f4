#include "count/stored/writer.h"

#include <string.h>

#include "count/stored/numbers.h"

static uint64_t id_of(size_t event)
{
	return event + 1;
}

/* Hands over the record that was just put, unless it did not fit. */
static struct tally_error *emit(struct counts_writer *writer, bool fits)
{
	if (!fits)
		return error_input(
			"there are too many threads, or too long a name, for a recording");
	TRY(text_check(&writer->record));
	TRY(writer_add(writer->file, (const void *)writer->record.bytes));
	text_truncate(&writer->record, 0);
	return NULL;
}

static struct tally_error *describe_event(const struct tally_events *list, size_t index,
					  struct arena *arena, struct written_event *written)
{
	const struct tally_event *event = &list->events.items[index];
	uint64_t *id = arena_alloc(arena, sizeof(*id));
	AUTO_TEXT struct text name = { 0 };

	if (event->changes & EXPANDED_FOR_HYBRID)
		event_format_with_pmu(event, &name);
	else
		text_append_string(&name, event->label);
	TRY(text_check(&name));
	*written = (struct written_event){ event->attr.perf,
					   arena_strdup(arena, text_string(&name)),
					   id,
					   1,
					   .unit = event->unit,
					   .scale = event->scale };
	if (!id || !written->name)
		return error_no_memory();
	*id = id_of(index);
	written->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
	written->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event->source == SOURCE_TOOL) {
		written->attr.type = PERF_TYPE_SOFTWARE;
		written->attr.config = PERF_COUNT_SW_DUMMY;
	}
	return NULL;
}

static struct tally_error *begin_file(struct counts_writer *writer, const struct tally_events *list)
{
	AUTO_ARRAY written_events events = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };

	TRY(array_resize(&events, list->events.count));
	for (size_t i = 0; i < events.count; i++)
		TRY(describe_event(list, i, &arena, &events.items[i]));
	TRY(writer_begin(writer->file,
			 &(struct writer_options){ list->machine, &events, .holds_counts = true }));
	return writer_commit(writer->file);
}

static bool is_on_cpus(const struct count_table *table)
{
	return table->places.items[0].cpu >= 0;
}

static struct tally_error *store_maps(struct counts_writer *writer, const struct count_table *table)
{
	AUTO_ARRAY stored_threads threads = { 0 };
	AUTO_ARRAY cpuset cpus = { 0 };

	TRY(is_on_cpus(table) ? array_push(&threads, (struct stored_thread){ -1 })
			      : array_push(&cpus, -1));
	array_for_each(place, &table->places) {
		struct stored_thread thread = { place->tid };

		memcpy(thread.comm, place->comm, sizeof(thread.comm));
		TRY(is_on_cpus(table) ? array_push(&cpus, place->cpu)
				      : array_push(&threads, thread));
	}
	TRY(emit(writer, put_stored_threads(&writer->record, &threads)));
	return emit(writer, put_stored_cpus(&writer->record, &cpus));
}

static struct tally_error *store_settings(struct counts_writer *writer)
{
	uint64_t settings[SETTING_COUNT] = {
		[SETTING_AGGREGATION] = STORED_ALL,
		[SETTING_INTERVAL_MS] = writer->interval_ms,
		[SETTING_SCALE] = !writer->no_scale,
	};

	for (size_t i = COUNT_OF(stored_aggregations); i--;)
		if (stored_aggregations[i] == writer->aggregation)
			settings[SETTING_AGGREGATION] = i;
	put_stored_settings(&writer->record, settings);
	return emit(writer, true);
}

static struct tally_error *store_outcome(struct counts_writer *writer,
					 const struct count_table *table, size_t index)
{
	const struct tally_event *event = &table->events->events.items[index];
	const struct event_outcome *outcome = &table->outcomes.items[index];
	const struct tally_error *refusal = outcome->refusal;
	const struct stored_event_facts facts = {
		.flags = (event->changes & EXPANDED_FOR_HYBRID ? STORED_FOR_HYBRID : 0) |
			 (event->changes & EXPANDED_OVER_PMUS ? STORED_OVER_PMUS : 0) |
			 (event->named ? STORED_NAMED : 0) |
			 (event->percore ? STORED_PER_CORE : 0) |
			 (event->snapshot ? STORED_SNAPSHOT : 0) |
			 (outcome->user_only ? STORED_USER_ONLY : 0),
		.origin = (uint32_t)event->origin,
		.group = (uint32_t)event->group,
		.refusal_kind = refusal ? tally_error_get_kind(refusal) : 0,
		.refusal_errno = refusal ? (uint32_t)tally_error_errno(refusal) : 0,
		.label = event->label,
		.alias = event->alias,
		.cgroup = event->cgroup,
		.refusal = refusal ? tally_error_message(refusal) : NULL,
		.partial = outcome->partial,
	};

	return emit(writer, put_stored_event_facts(&writer->record, id_of(index), &facts));
}

static struct tally_error *store_cell(struct counts_writer *writer, const struct count_table *table,
				      size_t place, size_t event)
{
	const struct cell *cell = table_cell(table, place, event);
	struct stored_count count = {
		.id = id_of(event),
		.cpu = is_on_cpus(table) ? table->places.items[place].cpu : -1,
		.thread = is_on_cpus(table) ? 0 : (uint32_t)place,
		.value = cell->count.value,
		.enabled = cell->count.enabled,
		.running = cell->count.running,
	};

	while (stored_states[count.state] != cell->state)
		if (++count.state == COUNT_OF(stored_states))
			return NULL;
	put_stored_count(&writer->record, &count);
	return emit(writer, true);
}

static struct tally_error *store_round(struct counts_writer *writer,
				       const struct count_table *table, bool is_first)
{
	const struct stored_round round = {
		.is_final = !writer->interval_ms,
		.time_ns = writer->interval_ms ? table->elapsed_ns : table->enabled_ns,
		.enabled_ns = table->enabled_ns,
	};

	for (size_t event = 0; event < table->outcomes.count; event++) {
		if (is_first || table->outcomes.items[event].partial)
			TRY(store_outcome(writer, table, event));
		for (size_t place = 0; place < table->places.count; place++)
			TRY(store_cell(writer, table, place, event));
	}
	put_stored_round(&writer->record, &round);
	return emit(writer, true);
}

struct tally_error *counts_writer_add(struct counts_writer *writer, const struct count_table *table,
				      bool final)
{
	bool is_first = !writer->place_count;

	if (is_first) {
		writer->place_count = table->places.count;
		TRY(begin_file(writer, table->events));
		TRY(store_maps(writer, table));
		TRY(store_settings(writer));
	}
	if (table->places.count != writer->place_count)
		return error_unsupported(
			"a recording cannot hold threads that came after its start");
	TRY(store_round(writer, table, is_first));
	return final ? writer_finish(writer->file) : writer_flush(writer->file);
}

void counts_writer_close(struct counts_writer *writer)
{
	writer_close(TAKE(writer->file));
	text_free(&writer->record);
}
