#include "recording/stat_rounds.h"

#include "perfdata/stream.h"
#include "recording/stat_events.h"

enum {
	CELL_LIMIT = 1 << 22
};

/* In a pipe the header comes as records, all of them before the first that needs the events. */
static struct tally_error *need_events(struct stat_rounds *rounds)
{
	if (rounds->events)
		return NULL;
	TRY(stored_events_open(perfdata_header(rounds->file), &rounds->events));
	return table_init(&rounds->table, rounds->events);
}

static struct tally_error *take_update(struct stat_rounds *rounds, struct cursor *in)
{
	bool events_are_in_use = rounds->table.places.count;
	struct cursor ahead = *in;

	if (cursor_u64(&ahead) == EVENT_UPDATE_NAME) /* the header has taken it */
		return NULL;
	TRY(need_events(rounds));
	return stored_events_update(perfdata_header(rounds->file), in,
				    events_are_in_use ? NULL : rounds->events, &rounds->table,
				    &rounds->strings);
}

static struct tally_error *take_threads(struct stat_rounds *rounds, struct cursor *in)
{
	rounds->threads.count = 0;
	for (uint64_t left = cursor_u64(in); left; left--) {
		struct place thread = { .tid = (pid_t)cursor_u64(in), .cpu = -1 };
		const char *comm = cursor_bytes(in, COMM_SIZE);

		if (!comm)
			break;
		memcpy(thread.comm, comm, COMM_SIZE - 1);
		TRY(array_push(&rounds->threads, thread));
	}
	return NULL;
}

static void take_settings(struct stat_rounds *rounds, struct cursor *in)
{
	for (uint64_t left = cursor_u64(in); left && !in->overrun; left--) {
		uint64_t setting = cursor_u64(in), value = cursor_u64(in);

		if (setting < SETTING_COUNT)
			rounds->settings[setting] = value;
	}
}

static struct tally_error *take_count(struct stat_rounds *rounds, struct cursor *in, uint16_t state)
{
	const struct recorded_event *event =
		header_event_with_id(perfdata_header(rounds->file), cursor_u64(in), NULL);
	struct stored_count count = { .cpu = (int32_t)cursor_u32(in) };

	TRY(need_events(rounds));
	count.thread = cursor_u32(in);
	count.cell.count.value = cursor_u64(in);
	count.cell.count.enabled = cursor_u64(in);
	count.cell.count.running = cursor_u64(in);
	count.cell.state = state < COUNT_OF(stored_states) ? stored_states[state] : CELL_UNREADABLE;
	in->overrun |= !event || event->index >= rounds->table.outcomes.count ||
		       count.cpu >= CPU_LIMIT || rounds->counts.count == CELL_LIMIT;
	if (in->overrun || !event)
		return NULL;
	count.event = event->index;
	return array_push(&rounds->counts, count);
}

static struct tally_error *add_place(struct stat_rounds *rounds, struct place place)
{
	if ((rounds->table.places.count + 1) * rounds->table.outcomes.count > CELL_LIMIT)
		return error_input("'%s' has more than %d counts in a round",
				   perfdata_name(rounds->file), CELL_LIMIT);
	return table_add_place(&rounds->table, place);
}

/* The places are the CPUs that the first round has counts for, or else the threads. */
static struct tally_error *make_places(struct stat_rounds *rounds)
{
	bool of_tasks = rounds->threads.count && rounds->threads.items[0].tid != -1;

	TRY(array_resize(&rounds->place_of_cpu, CPU_LIMIT));
	array_for_each(count, &rounds->counts)
		if (count->cpu >= 0 && !of_tasks)
			rounds->place_of_cpu.items[count->cpu] = rounds->on_cpus = true;
	for (int cpu = 0; rounds->on_cpus && cpu < CPU_LIMIT; cpu++) {
		if (!rounds->place_of_cpu.items[cpu])
			continue;
		TRY(add_place(rounds, (struct place){ -1, cpu }));
		rounds->place_of_cpu.items[cpu] = rounds->table.places.count;
	}
	for (size_t i = 0; !rounds->on_cpus && i < rounds->threads.count; i++)
		TRY(add_place(rounds, rounds->threads.items[i]));
	return NULL;
}

/* NULL for a place that the first round lacked. */
static struct cell *cell_of(const struct stat_rounds *rounds, const struct stored_count *count)
{
	size_t place = count->thread;

	if (rounds->on_cpus)
		place = count->cpu < 0 ? 0 : rounds->place_of_cpu.items[count->cpu] - 1;
	return place < rounds->table.places.count ? table_cell(&rounds->table, place, count->event)
						  : NULL;
}

/* Counts that share a cell, as those of one thread on several CPUs do, are added up. */
static bool fill_cells(struct stat_rounds *rounds)
{
	array_for_each(count, &rounds->counts) {
		if (!cell_of(rounds, count))
			return false;
		*cell_of(rounds, count) = (struct cell){ .state = count->cell.state };
	}
	array_for_each(count, &rounds->counts) {
		struct raw_count *sum = &cell_of(rounds, count)->count;

		sum->value += count->cell.count.value;
		sum->enabled += count->cell.count.enabled;
		sum->running += count->cell.count.running;
	}
	rounds->counts.count = 0;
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

static struct tally_error *take_round(struct stat_rounds *rounds, struct cursor *in)
{
	struct count_table *table = &rounds->table;
	bool is_first = !table->places.count;

	TRY(need_events(rounds));
	cursor_u64(in); /* its kind follows from the settings */
	table->elapsed_ns = cursor_u64(in);

	bool is_from_perf = in->left < sizeof(uint64_t);

	table->enabled_ns = is_from_perf ? table->elapsed_ns : cursor_u64(in);
	if (is_first)
		TRY(make_places(rounds));
	in->overrun |= !table->places.count || !fill_cells(rounds);
	if (is_first)
		mark_refused(table, is_from_perf);
	return NULL;
}

static struct tally_error *take(struct stat_rounds *rounds, const struct record *record,
				struct cursor *in)
{
	switch (record->type) {
	case TOOL_RECORD_EVENT_UPDATE:
		return take_update(rounds, in);
	case TOOL_RECORD_THREAD_MAP:
		return take_threads(rounds, in);
	case TOOL_RECORD_STAT_CONFIG:
		take_settings(rounds, in);
		return NULL;
	case TOOL_RECORD_STAT:
		return take_count(rounds, in, record->misc);
	case TOOL_RECORD_STAT_ROUND:
		return take_round(rounds, in);
	default:
		return NULL;
	}
}

struct tally_error *stat_rounds_next(struct stat_rounds *rounds, bool *found)
{
	const struct perfdata_record *next;

	do {
		TRY(perfdata_next(rounds->file, &next));
		*found = next;
		if (!next)
			return NULL;

		struct cursor body = next->record.body;

		TRY(take(rounds, &next->record, &body));
		if (body.overrun)
			return error_corrupt(
				perfdata_name(rounds->file), next->offset,
				"a record of counts is cut short, or fits no event or place");
	} while (next->record.type != TOOL_RECORD_STAT_ROUND);
	return NULL;
}

void stat_rounds_close(struct stat_rounds *rounds)
{
	table_release(&rounds->table);
	tally_events_free(rounds->events);
	array_free(&rounds->threads);
	array_free(&rounds->counts);
	array_free(&rounds->place_of_cpu);
	arena_free(&rounds->strings);
	perfdata_close(rounds->file);
}
