#include "count/tabulate.h"

#include <string.h>

#include "count/buckets.h"
#include "count/lines.h"
#include "count/moments.h"
#include "count/sum.h"

/* One line of one bucket, over the runs that have ended. */
struct history {
	struct sum sum;
	struct moments moments;
};

struct tabulator {
	const struct tally_events *events;
	struct tabulate_options options;
	struct line_plans plans;
	struct bucket_map map;

	/* Laid out like the table's cells. */
	ARRAY(struct cell) previous;
	ARRAY(struct delta) interval, total;
	uint64_t previous_ns;

	/* A run of one for each line, for each bucket. */
	ARRAY(struct sum) sums;
	ARRAY(struct history) histories;
	ARRAY(struct tally_reading) readings;
	ARRAY(struct line_detail) details;

	/* Across runs a thread is known by its name, and which of that name it was. */
	struct intern identities;
	ARRAY(const char *) history_names;

	struct moments elapsed;
	struct intern reasons; /* copies of notes that must outlive their run */
	struct result result;
};

static struct tally_error *describe_lines(struct tabulator *tabulator)
{
	AUTO_ARRAY ARRAY(struct metric_input) inputs = { 0 };

	array_for_each(plan, &tabulator->plans.lines) {
		TRY(array_push(&tabulator->result.lines, (struct line){ plan->name, plan->event }));
		TRY(array_push(&inputs, (struct metric_input){ plan->event, plan->count > 1 }));
		tabulator->result.has_cgroups |= plan->event->cgroup != NULL;
	}
	if (!tabulator->options.metrics)
		return NULL;
	return metric_set_bind(tabulator->options.metrics, inputs.items, inputs.count);
}

struct tally_error *tabulator_new(const struct tally_events *events,
				  const struct tabulate_options *options,
				  struct tabulator **tabulator)
{
	CLEANUP(tabulator_free_p) struct tabulator *created = calloc(1, sizeof(*created));
	enum line_merging merging = options->no_merge       ? MERGE_NOTHING
				    : options->hybrid_merge ? MERGE_ALL
							    : MERGE_UNCORE;

	if (!created)
		return error_no_memory();
	created->events = events;
	created->options = *options;
	created->map = (struct bucket_map){ options->aggregation, options->cache_level };
	created->result.aggregation = options->aggregation;
	TRY(lines_plan(events, merging, &created->plans));
	TRY(describe_lines(created));
	*tabulator = TAKE(created);
	return NULL;
}

/* Moves on to the table's present counts. */
static struct tally_error *advance(struct tabulator *tabulator, const struct count_table *table)
{
	TRY(bucket_map_update(&tabulator->map, table));
	TRY(array_resize(&tabulator->previous, table->cells.count));
	TRY(array_resize(&tabulator->interval, table->cells.count));
	TRY(array_resize(&tabulator->total, table->cells.count));
	for (size_t i = 0; i < table->cells.count;) {
		array_for_each(event, &tabulator->events->events) {
			struct delta *delta = &tabulator->interval.items[i];

			*delta = delta_between(event, &tabulator->previous.items[i],
					       &table->cells.items[i]);
			delta_extend(event, &tabulator->total.items[i], delta);
			tabulator->previous.items[i] = table->cells.items[i];
			i++;
		}
	}
	tabulator->result.elapsed_ns = table->enabled_ns - tabulator->previous_ns;
	tabulator->previous_ns = table->enabled_ns;
	return NULL;
}

static struct tally_error *add_up(struct tabulator *tabulator, const struct count_table *table,
				  const struct delta *deltas)
{
	const struct bucket_map *map = &tabulator->map;
	size_t line_count = tabulator->plans.lines.count;

	tabulator->sums.count = 0;
	TRY(array_resize(&tabulator->sums, map->names.count * line_count));
	for (size_t place = 0; line_count && place < map->bucket_of.count; place++) {
		struct place_deltas at = { table, deltas + place * table->outcomes.count,
					   table->places.items[place].cpu >= 0,
					   tabulator->options.no_scale,
					   !tabulator->result.elapsed_ns };

		for (size_t line = 0; line < line_count; line++) {
			const struct line_plan *plan = &tabulator->plans.lines.items[line];
			bool by_core = plan->event->percore && map->core_of.count;
			size_t bucket =
				by_core ? map->core_of.items[place] : map->bucket_of.items[place];

			sum_add(&tabulator->sums.items[bucket * line_count + line], &at,
				plan->members, plan->count);
		}
	}
	return NULL;
}

/* A table goes with its run. There are few distinct notes, so memory stays flat. */
static struct tally_error *keep_string(struct tabulator *tabulator, const char **string)
{
	size_t number;

	if (!*string)
		return NULL;
	TRY(intern_add(&tabulator->reasons, *string, strlen(*string), &number));
	*string = tabulator->reasons.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *fill_bucket(struct tabulator *tabulator, size_t index, const char *name)
{
	struct bucket *bucket = &tabulator->result.buckets.items[index];
	size_t line_count = tabulator->plans.lines.count, first = index * line_count;

	bucket->name = name;
	if (!line_count)
		return NULL;
	bucket->readings = &tabulator->readings.items[first];
	bucket->details = &tabulator->details.items[first];
	for (size_t line = 0; line < line_count; line++) {
		const struct line_plan *plan = &tabulator->plans.lines.items[line];
		const struct sum *sum = &tabulator->sums.items[first + line];

		sum_to_reading(sum, plan->event, &bucket->readings[line]);
		bucket->readings[line].name = sum->places ? plan->name : NULL;
		bucket->details[line] = (struct line_detail){ .cpu_count = sum->places };
	}
	if (!tabulator->options.metrics)
		return NULL;
	return metric_set_evaluate(tabulator->options.metrics, bucket->readings,
				   tabulator->result.elapsed_ns, &bucket->figures);
}

static struct tally_error *fill_buckets(struct tabulator *tabulator, const char *const *names,
					size_t count, const struct result **result)
{
	for (size_t i = count; i < tabulator->result.buckets.count; i++)
		array_free(&tabulator->result.buckets.items[i].figures);
	TRY(array_resize(&tabulator->readings, tabulator->sums.count));
	TRY(array_resize(&tabulator->details, tabulator->sums.count));
	TRY(array_resize(&tabulator->result.buckets, count));
	for (size_t i = 0; i < count; i++)
		TRY(fill_bucket(tabulator, i, names[i]));
	*result = &tabulator->result;
	return NULL;
}

static struct tally_error *fill_result(struct tabulator *tabulator, const struct result **result)
{
	return fill_buckets(tabulator, (const char *const *)tabulator->map.names.items,
			    tabulator->map.names.count, result);
}

struct tally_error *tabulate_interval(struct tabulator *tabulator, const struct count_table *table,
				      const struct result **result)
{
	TRY(advance(tabulator, table));
	TRY(add_up(tabulator, table, tabulator->interval.items));
	return fill_result(tabulator, result);
}

static struct tally_error *add_up_total(struct tabulator *tabulator,
					const struct count_table *table)
{
	TRY(advance(tabulator, table));
	tabulator->result.elapsed_ns = table->enabled_ns;
	return add_up(tabulator, table, tabulator->total.items);
}

struct tally_error *tabulate_total(struct tabulator *tabulator, const struct count_table *table,
				   const struct result **result)
{
	TRY(add_up_total(tabulator, table));
	return fill_result(tabulator, result);
}

/* How many of a run's threads have had each name so far. */
struct namesakes {
	struct intern names;
	ARRAY(size_t) counts;
};

static void namesakes_free(struct namesakes *namesakes)
{
	intern_free(&namesakes->names);
	array_free(&namesakes->counts);
}

/* Which bucket of the history a bucket of this run continues. */
static struct tally_error *identify(struct tabulator *tabulator, const struct count_table *table,
				    size_t bucket, struct namesakes *namesakes, size_t *number)
{
	struct {
		char comm[COMM_SIZE];
		size_t occurrence;
	} identity = { .occurrence = bucket };

	if (tabulator->options.aggregation == AGGREGATE_THREAD && bucket < table->places.count) {
		const char *comm = table->places.items[bucket].comm;

		memcpy(identity.comm, comm, strnlen(comm, COMM_SIZE));
		TRY(intern_add(&namesakes->names, identity.comm, COMM_SIZE, number));
		TRY(array_resize(&namesakes->counts, namesakes->names.keys.count));
		identity.occurrence = namesakes->counts.items[*number]++;
	}
	return intern_add(&tabulator->identities, &identity, sizeof(identity), number);
}

static struct tally_error *remember_bucket(struct tabulator *tabulator, size_t bucket,
					   size_t number)
{
	size_t line_count = tabulator->plans.lines.count, known = tabulator->identities.keys.count;

	TRY(array_resize(&tabulator->histories, known * line_count));
	TRY(array_resize(&tabulator->history_names, known));
	if (!tabulator->history_names.items[number]) {
		tabulator->history_names.items[number] = tabulator->map.names.items[bucket];
		TRY(keep_string(tabulator, &tabulator->history_names.items[number]));
	}
	for (size_t line = 0; line < line_count; line++) {
		struct history *history = &tabulator->histories.items[number * line_count + line];
		struct sum *sum = &tabulator->sums.items[bucket * line_count + line];

		TRY(keep_string(tabulator, &sum->partial));
		TRY(keep_string(tabulator, &sum->refusal));
		sum_merge(&history->sum, sum);
		if (sum_has_value(sum))
			moments_add(&history->moments, (double)sum->count);
	}
	return NULL;
}

struct tally_error *tabulate_end_run(struct tabulator *tabulator, const struct count_table *table)
{
	CLEANUP(namesakes_free) struct namesakes namesakes = { 0 };

	TRY(add_up_total(tabulator, table));
	for (size_t bucket = 0, number; bucket < tabulator->map.names.count; bucket++) {
		TRY(identify(tabulator, table, bucket, &namesakes, &number));
		TRY(remember_bucket(tabulator, bucket, number));
	}
	moments_add(&tabulator->elapsed, (double)table->enabled_ns);
	tabulator->previous.count = tabulator->total.count = 0;
	tabulator->previous_ns = 0;
	return NULL;
}

/* A run in which a line had no value has no part in that line's mean. */
struct tally_error *tabulate_mean(struct tabulator *tabulator, const struct result **result)
{
	const struct history *histories = tabulator->histories.items;

	TRY(array_resize(&tabulator->sums, tabulator->histories.count));
	for (size_t i = 0; i < tabulator->sums.count; i++) {
		tabulator->sums.items[i] = histories[i].sum;
		sum_divide(&tabulator->sums.items[i], MAX(histories[i].moments.count, 1));
	}
	tabulator->result.elapsed_ns = (uint64_t)tabulator->elapsed.mean;
	TRY(fill_buckets(tabulator, tabulator->history_names.items, tabulator->history_names.count,
			 result));
	for (size_t i = 0; i < tabulator->sums.count; i++)
		tabulator->details.items[i].spread = moments_error_percent(&histories[i].moments);
	tabulator->histories.count = tabulator->history_names.count = 0;
	tabulator->elapsed = (struct moments){ 0 };
	intern_free(&tabulator->identities);
	return NULL;
}

void tabulator_free(struct tabulator *tabulator)
{
	if (!tabulator)
		return;
	array_for_each(bucket, &tabulator->result.buckets)
		array_free(&bucket->figures);
	array_free(&tabulator->result.buckets);
	array_free(&tabulator->result.lines);
	array_free(&tabulator->previous);
	array_free(&tabulator->interval);
	array_free(&tabulator->total);
	array_free(&tabulator->sums);
	array_free(&tabulator->histories);
	array_free(&tabulator->readings);
	array_free(&tabulator->details);
	array_free(&tabulator->history_names);
	intern_free(&tabulator->identities);
	intern_free(&tabulator->reasons);
	bucket_map_free(&tabulator->map);
	lines_free(&tabulator->plans);
	free(tabulator);
}
