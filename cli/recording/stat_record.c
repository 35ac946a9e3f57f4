/* tally stat record: count as stat does, and store every reading in perf.data. */
#include <errno.h>

#include "commands.h"
#include "common/message.h"
#include "perfdata/format.h"
#include "perfdata/write_bytes.h"
#include "perfdata/writer.h"
#include "recording/stat_format.h"
#include "stat/job.h"

enum {
	CPU_MAP_IS_LIST = 0
};

struct stat_recorder {
	struct writer *writer;
	struct text record;
	size_t place_count; /* 0 before the first reading */
};

static uint64_t id_of(size_t event)
{
	return event + 1;
}

static struct text *begin(struct stat_recorder *recorder, uint32_t type, uint16_t misc)
{
	text_truncate(&recorder->record, 0);
	record_begin(&recorder->record, type, misc);
	return &recorder->record;
}

static struct tally_error *emit(struct stat_recorder *recorder)
{
	if (!record_end(&recorder->record, 0))
		return error_input(
			"there are too many threads, or too long a name, for a recording");
	TRY(text_check(&recorder->record));
	return writer_add(recorder->writer, (const void *)recorder->record.bytes);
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

static struct tally_error *begin_file(struct stat_recorder *recorder, const struct stat_job *job)
{
	AUTO_ARRAY written_events events = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };

	TRY(array_resize(&events, job->events->events.count));
	for (size_t i = 0; i < events.count; i++)
		TRY(describe_event(job->events, i, &arena, &events.items[i]));
	TRY(writer_begin(recorder->writer,
			 &(struct writer_options){ job->machine, &events, .holds_counts = true }));
	return writer_commit(recorder->writer);
}

static bool is_on_cpus(const struct count_table *table)
{
	return table->places.items[0].cpu >= 0;
}

/* A count on CPUs is of the one thread -1, and a count of threads is on the one CPU -1. */
static struct tally_error *store_maps(struct stat_recorder *recorder,
				      const struct count_table *table)
{
	static const struct place anywhere = { .tid = -1, .cpu = -1 };
	size_t threads = is_on_cpus(table) ? 1 : table->places.count;
	size_t cpus = is_on_cpus(table) ? table->places.count : 1;
	struct text *out = begin(recorder, TOOL_RECORD_THREAD_MAP, 0);

	put_u64(out, threads);
	for (size_t i = 0; i < threads; i++) {
		const struct place *place = is_on_cpus(table) ? &anywhere : &table->places.items[i];

		put_u64(out, (uint64_t)place->tid);
		text_append(out, place->comm, sizeof(place->comm));
	}
	TRY(emit(recorder));
	out = begin(recorder, TOOL_RECORD_CPU_MAP, 0);
	text_append(out, (uint16_t[]){ CPU_MAP_IS_LIST, (uint16_t)cpus }, 2 * sizeof(uint16_t));
	for (size_t i = 0; i < cpus; i++)
		text_append(out, &(uint16_t){ (uint16_t)table->places.items[i].cpu },
			    sizeof(uint16_t));
	return emit(recorder);
}

static struct tally_error *store_settings(struct stat_recorder *recorder,
					  const struct stat_options *options)
{
	struct text *out = begin(recorder, TOOL_RECORD_STAT_CONFIG, 0);
	uint64_t values[SETTING_COUNT] = {
		[SETTING_AGGREGATION] = STORED_ALL,
		[SETTING_INTERVAL_MS] =
			options->interval_ms == NOT_GIVEN ? 0 : options->interval_ms,
		[SETTING_SCALE] = !options->tabulate.no_scale,
	};

	for (size_t i = COUNT_OF(stored_aggregations); i--;)
		if (stored_aggregations[i] == options->tabulate.aggregation)
			values[SETTING_AGGREGATION] = i;
	put_u64(out, SETTING_COUNT);
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		put_u64(out, i);
		put_u64(out, values[i]);
	}
	return emit(recorder);
}

static struct tally_error *store_outcome(struct stat_recorder *recorder,
					 const struct count_table *table, size_t index)
{
	const struct tally_event *event = &table->events->events.items[index];
	const struct event_outcome *outcome = &table->outcomes.items[index];
	const struct tally_error *refusal = outcome->refusal;
	const char *const strings[] = { event->label, event->alias, event->cgroup,
					refusal ? tally_error_message(refusal) : NULL,
					outcome->partial };
	struct text *out = begin(recorder, TOOL_RECORD_EVENT_UPDATE, 0);

	put_u64(out, EVENT_UPDATE_TALLY);
	put_u64(out, id_of(index));
	put_u32(out, (event->changes & EXPANDED_FOR_HYBRID ? STORED_FOR_HYBRID : 0) |
			     (event->changes & EXPANDED_OVER_PMUS ? STORED_OVER_PMUS : 0) |
			     (event->named ? STORED_NAMED : 0) |
			     (event->percore ? STORED_PER_CORE : 0) |
			     (event->snapshot ? STORED_SNAPSHOT : 0) |
			     (outcome->user_only ? STORED_USER_ONLY : 0));
	put_u32(out, event->origin);
	put_u32(out, event->group);
	put_u32(out, refusal ? tally_error_get_kind(refusal) : 0);
	put_u32(out, refusal ? tally_error_errno(refusal) : 0);
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		put_padded(out, strings[i] ?: "", 1);
	return emit(recorder);
}

static struct tally_error *store_cell(struct stat_recorder *recorder,
				      const struct count_table *table, size_t place, size_t event)
{
	const struct cell *cell = table_cell(table, place, event);

	for (size_t state = 0; state < COUNT_OF(stored_states); state++) {
		if (stored_states[state] != cell->state)
			continue;

		struct text *out = begin(recorder, TOOL_RECORD_STAT, (uint16_t)state);

		put_u64(out, id_of(event));
		put_u32(out, is_on_cpus(table) ? table->places.items[place].cpu : -1);
		put_u32(out, is_on_cpus(table) ? 0 : place);
		put_u64(out, cell->count.value);
		put_u64(out, cell->count.enabled);
		put_u64(out, cell->count.running);
		return emit(recorder);
	}
	return NULL;
}

static struct tally_error *store_round(struct stat_recorder *recorder,
				       const struct count_table *table, bool is_first,
				       enum round_kind kind)
{
	for (size_t event = 0; event < table->outcomes.count; event++) {
		if (is_first || table->outcomes.items[event].partial)
			TRY(store_outcome(recorder, table, event));
		for (size_t place = 0; place < table->places.count; place++)
			TRY(store_cell(recorder, table, place, event));
	}

	struct text *out = begin(recorder, TOOL_RECORD_STAT_ROUND, 0);

	put_u64(out, kind);
	put_u64(out, kind == ROUND_FINAL ? table->enabled_ns : table->elapsed_ns);
	put_u64(out, table->enabled_ns);
	return emit(recorder);
}

static struct tally_error *store_reading(void *context, const struct stat_job *job,
					 const struct count_table *table, bool final)
{
	struct stat_recorder *recorder = context;
	bool is_first = !recorder->place_count;

	if (is_first) {
		recorder->place_count = table->places.count;
		TRY(begin_file(recorder, job));
		TRY(store_maps(recorder, table));
		TRY(store_settings(recorder, &job->options));
	}
	if (table->places.count != recorder->place_count)
		return error_unsupported(
			"a recording cannot hold threads that came after its start");
	TRY(store_round(recorder, table, is_first,
			job->options.interval_ms == NOT_GIVEN ? ROUND_FINAL : ROUND_INTERVAL));
	return final ? writer_finish(recorder->writer) : writer_flush(recorder->writer);
}

static struct tally_error *check_recordable(const struct stat_options *options)
{
	const struct target_options *target = &options->target;

	if (options->repeat != 1)
		return error_input("a recording holds one run, so -r cannot be used");
	if (options->no_events || options->append)
		return error_input("stat record takes neither -n nor --append");
	if (options->tabulate.aggregation == AGGREGATE_THREAD &&
	    options->interval_ms != NOT_GIVEN && options->command && !target->pids &&
	    !target->tids && !target->all_cpus)
		return error_with_remedy(
			error_input("a recording cannot hold threads that come after its start"),
			"leave out -I or --per-thread, or attach with -p");
	return NULL;
}

static struct tally_error *prepare(struct stat_job *job, struct stat_recorder *recorder, int argc,
				   char **argv)
{
	TRY(stat_options_parse(&job->options, argc, argv));
	TRY(check_recordable(&job->options));

	/* Here -o names the recording, and the counts are printed where they are by default. */
	const char *path = TAKE(job->options.output) ?: "perf.data";
	bool takes_stdout = path_is_stdout(path);

	TRY(writer_open(path, &recorder->writer));
	if (takes_stdout && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_system(errno, "cannot keep the command's output out of the recording");
	return NULL;
}

int stat_record_main(int argc, char **argv)
{
	struct stat_recorder recorder = { 0 };
	const struct stat_observer observer = { store_reading, &recorder };
	struct stat_job job = { .observer = &observer };
	int status = report_error(prepare(&job, &recorder, argc, argv));

	if (status)
		stat_options_free(&job.options);
	else
		status = stat_execute(&job);
	writer_close(recorder.writer);
	text_free(&recorder.record);
	return status;
}
