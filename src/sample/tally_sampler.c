/* The public <tally/sampler.h>, over the sampler that the commands use. */
#include <errno.h>
#include <time.h>

#include <tally/sampler.h>

#include "base/sized.h"
#include "event/emulated.h"
#include "record/decode.h"
#include "sample/fallback.h"
#include "sample/ring_budget.h"
#include "sample/sampler.h"

#define KNOWN_FLAGS ((TALLY_SAMPLE_WHOLE_TREE << 1) - 1)

struct tally_sampler {
	struct tally_sample_handlers handlers;
	struct tally_events *events;
	struct sampler *sampler;
	task_list tasks;
	ARRAY(uint64_t) call_chain;
	ARRAY(struct tally_branch) branches;
	bool has_started, is_running, has_ended;
};

DEFINE_CLEANUP(tally_sampler_close, struct tally_sampler *)

static struct tally_error *unpack_arrays(struct tally_sampler *sampler,
					 const struct record_sample *sample)
{
	sampler->call_chain.count = sampler->branches.count = 0;
	for (size_t i = 0; i < sample->callchain.count; i++)
		if (words_at(&sample->callchain, i) < PERF_CONTEXT_MAX)
			TRY(array_push(&sampler->call_chain, words_at(&sample->callchain, i)));
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct branch_entry entry = sample_branch(sample, i);

		if (branch_was_taken(&entry))
			TRY(array_push(&sampler->branches,
				       (struct tally_branch){ entry.from, entry.to, entry.cycles,
							      entry.type, entry.mispredicted,
							      entry.predicted }));
	}
	return NULL;
}

static struct tally_error *hand_over_sample(struct tally_sampler *sampler,
					    const struct sampled_event *sampled,
					    const struct record *record)
{
	TRY(unpack_arrays(sampler, &record->sample));

	const struct tally_sample sample = {
		.event = sampled->name,
		.time = record->time,
		.period = record->sample.period,
		.ip = record->sample.ip,
		.address = record->sample.address,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.in_kernel =
			(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
		.call_chain = sampler->call_chain.items,
		.call_chain_length = sampler->call_chain.count,
		.branches = sampler->branches.items,
		.branch_count = sampler->branches.count,
		.modelled = event_is_modelled(sampled->event),
	};

	sampler->handlers.sample(sampler->handlers.context, &sample);
	return NULL;
}

static void hand_over_mapping(const struct tally_sampler *sampler, const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	const struct tally_mapping mapping = { map->path,   record->time,     map->start,
					       map->length, map->file_offset, map->pid };

	sampler->handlers.mapping(sampler->handlers.context, &mapping);
}

static struct tally_error *hand_over(void *context, const struct perf_event_header *bytes)
{
	struct tally_sampler *sampler = context;
	const struct sampled_event *sampled = sampler_event_of(sampler->sampler, bytes);
	struct record record;

	if (!record_decode(&sampled->attr.perf, record_bytes(bytes), &record))
		return error_system(EPROTO, "a record of '%s' is malformed", sampled->name);
	if (record.type == PERF_RECORD_MMAP2 && sampler->handlers.mapping &&
	    !(record.misc & PERF_RECORD_MISC_MMAP_DATA))
		hand_over_mapping(sampler, &record);
	if (record.type == PERF_RECORD_SAMPLE && sampler->handlers.sample && sampler->is_running)
		return hand_over_sample(sampler, sampled, &record);
	return NULL;
}

static struct tally_error *check_options(const struct tally_sampler_options *options)
{
	if (options->flags & ~(uint64_t)KNOWN_FLAGS)
		return error_unsupported("libtally %s lacks one of the flags", TALLY_VERSION);
	if ((options->flags & TALLY_SAMPLE_SOFT) && (options->flags & TALLY_SAMPLE_NO_SOFT))
		return error_input("the flags both ask for the software PMU and forbid it");
	if (options->period && options->frequency)
		return error_input("the options have both a period and a frequency");
	if (options->command && (options->pid || !options->command[0]))
		return error_input("the command is empty, or comes with a pid");
	if (options->pid < 0 || options->pid > INT32_MAX)
		return error_input("there is no process %lld", (long long)options->pid);
	if (options->buffer_size > RING_SIZE_LIMIT)
		return error_input("a buffer holds at most 1 GiB");
	return NULL;
}

static struct sample_settings settings_for(const struct tally_sampler_options *options)
{
	uint64_t flags = options->flags;

	return (struct sample_settings){
		.period = options->period,
		.frequency = options->frequency,
		.call_graph = flags & TALLY_SAMPLE_CALL_CHAINS ? CALL_GRAPH_FP : CALL_GRAPH_NONE,
		.branch_filter = flags & TALLY_SAMPLE_BRANCHES
					 ? PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
						   PERF_SAMPLE_BRANCH_TYPE_SAVE
					 : 0,
		.extra_fields =
			PERF_SAMPLE_CPU | (flags & TALLY_SAMPLE_ADDRESSES ? PERF_SAMPLE_ADDR : 0),
		.has_clock = true,
		.clock = CLOCK_MONOTONIC,
	};
}

static struct tally_error *add_string(void *text, struct tally_events *list)
{
	return events_add(list, text);
}

static struct tally_error *build_events(const char *text,
					const struct tally_sampler_options *options,
					struct tally_events **events)
{
	const struct sample_settings settings = settings_for(options);
	struct sample_choice choice = { SOURCE_MODE_AUTO, options->command,
					text ? add_string : NULL, (void *)text };
	AUTO_MACHINE struct tally_machine *machine = NULL;

	if (options->flags & (TALLY_SAMPLE_SOFT | TALLY_SAMPLE_NO_SOFT))
		choice.mode =
			options->flags & TALLY_SAMPLE_SOFT ? SOURCE_MODE_SOFT : SOURCE_MODE_KERNEL;
	TRY(machine_acquire(options->machine, &machine));
	TRY(sample_events_build(machine, &choice, &settings, events));
	array_for_each(event, &(*events)->events)
		if (event->sample_read)
			return error_with_remedy(
				error_unsupported("a tally_sample holds no counts"),
				"drop the S modifier");
	return NULL;
}

struct tally_error *tally_sampler_open(const char *events,
				       const struct tally_sampler_options *given,
				       const struct tally_sample_handlers *handlers,
				       struct tally_sampler **opened)
{
	CLEANUP(tally_sampler_close_p) struct tally_sampler *sampler = calloc(1, sizeof(*sampler));
	struct tally_sampler_options options;
	char **command = NULL;

	*opened = NULL;
	if (!sampler)
		return error_no_memory();
	TRY(sized_copy(&options, sizeof(options), given));
	TRY(sized_copy(&sampler->handlers, sizeof(sampler->handlers), handlers));
	TRY(check_options(&options));
	TRY(build_events(events, &options, &sampler->events));
	/*
	 * The caller's strings need not outlive the open, but a failure to start names the command.
	 */
	if (!options.command)
		TRY(array_push(&sampler->tasks, (pid_t)options.pid ?: gettid()));
	else if (!(command = arena_copy_words(&sampler->events->arena, options.command)))
		return error_no_memory();
	TRY(sampler_open(
		&(struct sampler_options){ .events = sampler->events,
					   .settings = settings_for(&options),
					   .argv = command,
					   .tasks = &sampler->tasks,
					   .whole_processes = options.pid,
					   .ring_size = options.buffer_size,
					   .whole_tree = options.flags & TALLY_SAMPLE_WHOLE_TREE,
					   .handler = hand_over,
					   .context = sampler },
		&sampler->sampler));
	*opened = TAKE(sampler);
	return NULL;
}

const char *tally_sampler_warning(const struct tally_sampler *sampler, size_t index)
{
	return tally_events_warning(sampler->events, index);
}

struct tally_error *tally_sampler_start(struct tally_sampler *sampler)
{
	bool is_first = !sampler->has_started;

	if (sampler->is_running)
		return NULL;
	/* What the software PMU sampled during the stop is dropped. */
	TRY(sampler_drain(sampler->sampler));
	sampler->has_started = sampler->is_running = true;
	return is_first ? sampler_start(sampler->sampler) : sampler_enable(sampler->sampler, true);
}

struct tally_error *tally_sampler_stop(struct tally_sampler *sampler)
{
	struct tally_error *error = sampler_finish(sampler->sampler);

	sampler->is_running = false;
	return error;
}

struct tally_error *tally_sampler_poll(struct tally_sampler *sampler, unsigned timeout_ms)
{
	if (!sampler->has_started)
		return error_with_remedy(error_input("the sampler has not been started"),
					 "call tally_sampler_start() first");
	TRY(sampler_wait(sampler->sampler, timeout_ms));
	sampler->has_ended = sampler_is_over(sampler->sampler);
	if (!sampler->has_ended)
		return sampler_drain(sampler->sampler);
	TRY(tally_sampler_stop(sampler));

	const char *partial = tally_sampler_partial(sampler);

	return partial ? events_warn(sampler->events, "the samples are partial: %s", partial)
		       : NULL;
}

const char *tally_sampler_partial(const struct tally_sampler *sampler)
{
	return sampler_partial_reason(sampler->sampler);
}

bool tally_sampler_ended(const struct tally_sampler *sampler, int *wait_status)
{
	if (sampler->has_ended && wait_status)
		*wait_status = sampler_workload(sampler->sampler)->wait_status;
	return sampler->has_ended;
}

uint64_t tally_sampler_lost(const struct tally_sampler *sampler)
{
	uint64_t lost = 0;

	array_for_each(event, &sampler_plan(sampler->sampler)->events)
		lost += event->lost;
	return lost;
}

void tally_sampler_close(struct tally_sampler *sampler)
{
	if (!sampler)
		return;
	sampler_close(sampler->sampler);
	tally_events_free(sampler->events);
	array_free(&sampler->tasks);
	array_free(&sampler->call_chain);
	array_free(&sampler->branches);
	free(sampler);
}
