/*
 * Sampling. One countdown for all code would make every block wait for the last, so each site
 * counts down on its own: its events are cut into windows of one period, and one event of each
 * window, chosen at random, is sampled. That has no bias, and cannot fall in step with a loop.
 */
#include "translator/tools/sampler.h"

#include <time.h>

#include "translator/core/cache.h"
#include "translator/tools/branch_ring.h"
#include "translator/tools/counters.h"
#include "translator/tools/stream.h"

#define LONGEST_PERIOD (INT64_C(1) << 56)

enum {
	REVIEW_INTERVAL = 16, /* samples */
	TOLERATED_DEBT = 2,
	GUESSED_INSTRUCTION_RATE = 1000 * 1000 * 1000,
	GUESSED_RATE = 100 * 1000 * 1000,
	GUESSED_RARE_RATE = 100 * 1000,
	SHORTEST_PACED_PERIOD = 16,
	LARGEST_PERIOD_STEP = 4,
	DELAYED_SAMPLE_LIMIT = 8,
	MODEL_SLOWDOWN = 8, /* a frequency is of the program's time, and models take most of it */
};

/* In a site's own events, numbered from 1. */
struct window {
	int64_t due;
	int64_t end;
	int64_t period; /* 0 until the site first runs */
};

struct sampling {
	struct window *windows; /* for each site and sampler */
	uint64_t random;
	struct pace {
		uint64_t period;
		uint64_t fired;
		uint64_t since_review;
		int64_t debt;    /* samples that the true count calls for, less those taken */
		uint64_t events; /* this and `time`: when the period was last set */
		uint64_t time;
		struct window
			window; /* this and the next: for an event that has no sites' alarms */
		int64_t grains;
	} paces[SESSION_SAMPLER_LIMIT];
	struct delayed_sample {
		uint32_t sampler;
		uint32_t branches_left;
		uint64_t period;
	} delayed[DELAYED_SAMPLE_LIMIT];
	size_t delayed_count;
};

static int32_t sampling_offset;

static struct sampling *sampling_of(const struct thread *thread)
{
	return thread_part(thread, sampling_offset);
}

static size_t windows_size(void)
{
	return sizeof(struct window) * process.view.sizes.site_limit *
	       process.settings.sampler_count;
}

/* The counters start again from zero. */
static void attach(struct thread *thread)
{
	memory_release(sampling_of(thread)->windows, windows_size());
	*sampling_of(thread) = (struct sampling){ 0 };
	thread->runs_alone = false;
}

static bool reads_stacks(void)
{
	for (size_t i = 0; i < process.settings.sampler_count; i++)
		if (process.settings.samplers[i].chain_limit ||
		    process.settings.samplers[i].stack_size)
			return true;
	return false;
}

/* splitmix64, seeded by the thread's place in the launch so that a run can be repeated. */
static uint64_t next_random(struct sampling *sampling)
{
	uint64_t z = sampling->random += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

static uint64_t events_so_far(struct thread *thread, size_t sampler)
{
	uint64_t counts[SOFT_EVENT_COUNT] = { 0 };

	session_add_slot(&process.view, counters_of(thread), counts);
	grains_to_events(counts);
	return counts[process.settings.samplers[sampler].event];
}

static uint64_t interval_of(const struct session_sampler *sampler)
{
	return MAX(NS_PER_SECOND / sampler->frequency, 1) *
	       (soft_event_is_modelled(sampler->event) ? MODEL_SLOWDOWN : 1);
}

/* A guess that is too low is soon corrected, and one that is too high may never be. */
static uint64_t guessed_rate(enum soft_event event)
{
	if (event == SOFT_INSTRUCTIONS)
		return GUESSED_INSTRUCTION_RATE;
	if (event == SOFT_CYCLES || event == SOFT_L1D_LOADS || event == SOFT_L1D_STORES)
		return GUESSED_RATE;
	return event < SOFT_SYSCALLS ? GUESSED_RATE : GUESSED_RARE_RATE;
}

static bool start_sampling(struct thread *thread)
{
	struct sampling *sampling = sampling_of(thread);
	uint64_t counts[SOFT_EVENT_COUNT];

	sampling->windows = memory_reserve(windows_size());
	counters_read(thread, counts);
	sampling->random = thread_number(thread) << 40 ^ counts[process.settings.samplers[0].event];
	for (size_t i = 0; i < process.settings.sampler_count; i++) {
		const struct session_sampler *sampler = &process.settings.samplers[i];
		uint64_t rate = guessed_rate(sampler->event);

		sampling->paces[i].period = MIN(sampler->period, LONGEST_PERIOD);
		if (sampler->frequency) {
			sampling->paces[i].period =
				MAX(rate / sampler->frequency, SHORTEST_PACED_PERIOD);
			sampling->paces[i].time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		}
	}
	if (!sampling->windows)
		process.view.shared->obstacles[OBSTACLE_RESOURCES]++;
	return sampling->windows;
}

/* Sets the period that would have given the frequency since the last review. */
static void follow_frequency(struct pace *pace, uint64_t interval, uint64_t events)
{
	uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t period = (uint64_t)((unsigned __int128)(events - pace->events) * interval /
				     MAX(now - pace->time, 1));

	period = MIN(period, pace->period * LARGEST_PERIOD_STEP);
	pace->period = MAX(period, SHORTEST_PACED_PERIOD);
	pace->events = events;
	pace->time = now;
}

/*
 * Every site's open window is a coin toss, and in a short run hundreds of them add up. Comparing
 * with the true count now and then keeps the number of samples within a few of what it should be.
 */
static void review_pace(struct thread *thread, size_t sampler)
{
	struct pace *pace = &sampling_of(thread)->paces[sampler];
	const struct session_sampler *settings = &process.settings.samplers[sampler];
	uint64_t events = events_so_far(thread, sampler);

	if (settings->frequency)
		follow_frequency(pace, interval_of(settings), events);
	else if (pace->period > BLOCK_STEP_LIMIT)
		pace->debt = (int64_t)(events / pace->period - pace->fired);
}

static void pass_sample(struct thread *thread, size_t sampler)
{
	struct pace *pace = &sampling_of(thread)->paces[sampler];

	if (++pace->since_review == REVIEW_INTERVAL) {
		pace->since_review = 0;
		review_pace(thread, sampler);
	}
}

static void take_sample(struct thread *thread, const struct sample *sample)
{
	struct sampling *sampling = sampling_of(thread);

	sampling->paces[sample->sampler].fired++;
	if (!process.settings.samplers[sample->sampler].branches || ring_is_inline() ||
	    sampling->delayed_count == DELAYED_SAMPLE_LIMIT) {
		sample_send(thread, sample);
		return;
	}
	if (!sampling->delayed_count)
		ring_break(thread);
	thread->runs_alone = true;
	sampling->delayed[sampling->delayed_count++] =
		(struct delayed_sample){ sample->sampler, SESSION_BRANCH_STACK_DEPTH,
					 sample->period };
}

static void fire(struct thread *thread, const struct sample *sample)
{
	struct pace *pace = &sampling_of(thread)->paces[sample->sampler];

	if (pace->debt < -TOLERATED_DEBT) {
		pace->debt++;
		return;
	}
	take_sample(thread, sample);
	if (pace->debt > TOLERATED_DEBT) {
		pace->debt--;
		take_sample(thread, sample);
	}
	pass_sample(thread, sample->sampler);
}

/* The address of a block's step that is its `index`th of an event; failing that, of its last. */
static uint64_t address_of_event(const struct block *block, enum soft_event event, int64_t index)
{
	size_t position = 0;

	while (position + 1 < block->step_count &&
	       (!step_counts_as(block_steps(block)[position], event) || index-- > 0))
		position++;
	return block_step_address(block, position);
}

static void open_window(struct thread *thread, size_t sampler, struct window *window)
{
	window->period = (int64_t)sampling_of(thread)->paces[sampler].period;
	window->due =
		window->end + 1 + (int64_t)(next_random(sampling_of(thread)) % window->period);
	window->end += window->period;
}

/* Takes the samples that are due, and returns how often the site can run before the next. */
static int64_t serve(struct thread *thread, const struct whereabouts *found, uint32_t site,
		     uint32_t sampler)
{
	enum soft_event event = process.settings.samplers[sampler].event;
	struct window *window =
		&sampling_of(thread)
			 ->windows[(size_t)site * process.settings.sampler_count + sampler];
	int64_t weight =
		(int)event < STEP_EVENT_COUNT ? process.view.sites[site].key.events[event] : 0;
	int64_t executions = slot_executions(counters_of(thread), site);

	if (!weight)
		return LONGEST_PERIOD;
	if (!window->period)
		open_window(thread, sampler, window);
	while (window->due <= executions * weight) {
		int64_t index = found->mark.probed <= found->block->run_probes
					? window->due - 1 - (executions - 1) * weight
					: BLOCK_STEP_LIMIT;
		struct sample sample = { sampler, window->period,
					 address_of_event(found->block, event, index), found->pc,
					 found->registers };

		fire(thread, &sample);
		open_window(thread, sampler, window);
	}
	return (window->due + weight - 1) / weight - executions - 1;
}

static void rearm(struct thread *thread, uint32_t site, int64_t countdown)
{
	struct slot slot = counters_of(thread);
	int64_t executions = slot_executions(slot, site);

	slot.values[site] = countdown;
	slot.bases[site] = executions + countdown;
}

static void ran_out(struct thread *thread, const struct whereabouts *found, uint32_t site)
{
	int64_t countdown = LONGEST_PERIOD;

	if (sampling_of(thread)->windows || start_sampling(thread)) {
		for (uint32_t i = 0; i < process.settings.sampler_count; i++) {
			int64_t runs = serve(thread, found, site, i);

			countdown = MIN(countdown, runs);
		}
	}
	rearm(thread, site, countdown);
}

uint64_t sampler_advance(struct thread *thread, enum soft_event event, uint64_t grains,
			 struct sample sample)
{
	struct sampling *sampling = sampling_of(thread);
	int64_t grain = (int64_t)grains_per_event(event), distance = INT64_MAX;

	if (!sampling->windows && !start_sampling(thread))
		return distance;
	for (sample.sampler = 0; sample.sampler < process.settings.sampler_count;
	     sample.sampler++) {
		struct pace *pace = &sampling->paces[sample.sampler];

		if (process.settings.samplers[sample.sampler].event != event)
			continue;
		if (!pace->window.period)
			open_window(thread, sample.sampler, &pace->window);
		pace->grains += (int64_t)grains;
		while (pace->window.due * grain <= pace->grains) {
			sample.period = pace->window.period;
			take_sample(thread, &sample);
			if (process.settings.samplers[sample.sampler].frequency)
				pass_sample(thread, sample.sampler);
			open_window(thread, sample.sampler, &pace->window);
		}
		distance = MIN(distance, pace->window.due * grain - pace->grains);
	}
	return distance;
}

/* The thread may have stopped between a counter's running out and the test of it. */
static void abandoned(struct thread *thread, const struct whereabouts *found)
{
	const struct block *block = found->block;

	for (size_t i = 0; i < block->probe_count; i++) {
		struct probe probe = block_probes(block)[i];

		if (counters_own(probe) && counters_of(thread).values[counters_site_of(probe)] < 0)
			rearm(thread, counters_site_of(probe), 0);
	}
}

static void send_oldest(struct thread *thread)
{
	struct sampling *sampling = sampling_of(thread);
	struct delayed_sample *delayed = sampling->delayed;

	sample_send(thread, &(struct sample){ delayed->sampler, delayed->period, thread->pc,
					      thread->pc, thread->registers });
	memmove(delayed, delayed + 1, --sampling->delayed_count * sizeof(*delayed));
	thread->runs_alone = sampling->delayed_count;
}

/* A lone block's branch has gone into the ring, and the thread is at its target. */
static void note_branch(struct thread *thread, struct probe probe, const struct block *block)
{
	struct sampling *sampling = sampling_of(thread);

	(void)probe;
	(void)block;
	for (size_t i = 0; i < sampling->delayed_count; i++)
		sampling->delayed[i].branches_left--;
	while (sampling->delayed_count && !sampling->delayed[0].branches_left)
		send_oldest(thread);
}

/* Sends the samples that are still gathering branches. */
static void finish(struct thread *thread, enum ending ending, int fatal_signal)
{
	(void)ending;
	(void)fatal_signal;
	translator_lock();
	while (sampling_of(thread)->delayed_count)
		send_oldest(thread);
	translator_unlock();
}

/* The stack at a counter must be that of the sampled instruction's function. */
static void narrow(uint64_t pc, struct run_rules *rules)
{
	(void)pc;
	rules->has_side_exits = false;
	if (reads_stacks())
		rules->follows_calls = false;
}

static struct plan plan(const struct block *block)
{
	if (block->role != ROLE_ALONE || ring_is_inline() || !ring_takes_branch_of(block))
		return (struct plan){ 0 };
	return (struct plan){ .when_taken = probe_at(PROBE_TELL, sampling_offset) };
}

static bool start(void)
{
	if (process.settings.sampler_count) {
		sampling_offset = thread_reserve(sizeof(struct sampling));
		counters_set_alarms(ran_out);
	}
	return process.settings.sampler_count;
}

const struct tool sampler_tool = {
	.start = start,
	.narrow = narrow,
	.plan = plan,
	.make_up = note_branch,
	.abandoned = abandoned,
	.attach = attach,
	.ending = finish,
};
