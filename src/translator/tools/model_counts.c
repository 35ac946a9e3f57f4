#include "translator/tools/model_counts.h"

#include "translator/tools/sampler.h"
#include "translator/tools/units.h"

_Static_assert(STEP_EVENT_COUNT + MODEL_EVENT_COUNT == SOFT_EVENT_COUNT &&
		       STEP_EVENT_COUNT + MODEL_TICKS == SOFT_CYCLES &&
		       STEP_EVENT_COUNT + MODEL_LAST_LOADS == SOFT_LLC_LOADS,
	       "the model's events are the software PMU's last, in the same order");

static unsigned wanted, sampled, sampled_with_state;
static uint32_t total_sites[MODEL_EVENT_COUNT];

unsigned model_events_wanted(void)
{
	return process.settings.events >> STEP_EVENT_COUNT;
}

static unsigned events_sampled(bool with_state)
{
	unsigned events = 0;

	for (size_t i = 0; i < process.settings.sampler_count; i++) {
		const struct session_sampler *is = &process.settings.samplers[i];

		if (!with_state || is->chain_limit || is->stack_size || is->branches ||
		    is->registers)
			events |= 1U << is->event;
	}
	return events >> STEP_EVENT_COUNT;
}

unsigned model_events_with_state(void)
{
	return events_sampled(true);
}

static void add_grains(const struct model_counts *counts, uint32_t site, uint64_t grains)
{
	counters_of(counts->thread).bases[site] += (int64_t)grains;
}

/* A profile has had each amount as it came. */
void model_counts_publish(const struct model *model)
{
	struct model_counts *counts = model->options.context;

	for (unsigned rest = process.settings.profile ? 0 : wanted; rest; rest &= rest - 1) {
		enum model_event event = (unsigned)__builtin_ctz(rest);

		add_grains(counts, total_sites[event],
			   model_total(model, event) - counts->published[event]);
		counts->published[event] = model_total(model, event);
	}
}

static void sample_step(const struct model *model, struct moment at, enum model_event event,
			uint64_t grains)
{
	struct model_counts *counts = model->options.context;
	struct address_alias alias = model->options.alias;
	struct sample sample = counts->state;

	counts->unsampled[event] += grains;
	if (counts->unsampled[event] < counts->distances[event])
		return;
	sample.ip = alias_apply((struct address_alias){ alias.stand_in, alias.size, alias.start },
				moment_pc(at));
	sample.has_returned = (at.unit->flow & (FLOW_RETURNS | FLOW_UNSEEN)) == FLOW_RETURNS;
	model_counts_publish(model);
	counts->distances[event] = sampler_advance(counts->thread, soft_event_of(event),
						   counts->unsampled[event], sample);
	counts->unsampled[event] = 0;
}

static void sample_unit(const struct model *model, const struct unit *unit, size_t step_count,
			enum model_event event, uint64_t share)
{
	struct model_counts *counts = model->options.context;

	if (counts->unsampled[event] + share < counts->distances[event]) {
		counts->unsampled[event] += share;
		return;
	}
	for (struct moment at = { NULL, unit, 0 }; at.position < step_count; at.position++)
		sample_step(model, at, event,
			    unit_share(unit, event, at.position + 1) -
				    unit_share(unit, event, at.position));
}

static void ran(struct model *model, const struct unit *unit, size_t step_count)
{
	for (size_t i = 0; i < SHARED_EVENT_COUNT; i++) {
		enum model_event event = shared_events[i];
		uint64_t share = wanted >> event & 1 ? unit_share(unit, event, step_count) : 0;

		if (share && process.settings.profile)
			add_grains(model->options.context, label_of(unit)->sites[i], share);
		if (share && (sampled >> event & 1))
			sample_unit(model, unit, step_count, event, share);
	}
}

struct routine_report model_counts_report(const struct unit *unit)
{
	struct routine_report report = { 0 };

	for (size_t i = 0; i < SHARED_EVENT_COUNT; i++) {
		enum model_event event = shared_events[i];

		if (sampled >> event & 1)
			return (struct routine_report){ .calls_listener = true };
		if (process.settings.profile && (wanted >> event & 1))
			report.sums[report.sum_count++] =
				(struct thread_sum){ counters_base_offset(label_of(unit)->sites[i]),
						     (uint32_t)unit_share(unit, event,
									  unit->step_count) };
	}
	return report;
}

/* Ticks, which come oftenest, go with those of their unit. */
static uint32_t site_of_step(struct moment at, enum model_event event)
{
	uint32_t unit_site = label_of(at.unit)->sites[0];
	const struct site_key *key = &process.view.sites[unit_site].key;

	if (event == MODEL_TICKS)
		return unit_site;
	return sites_for_grains(
		soft_event_of(event),
		(struct site_place){ key->file,
				     key->file ? key->offset + moment_step(at)->offset : 0 });
}

static void heard(struct model *model, const struct moment *at, enum model_event event,
		  uint64_t amount)
{
	if (process.settings.profile)
		add_grains(model->options.context, site_of_step(*at, event), amount);
	if (sampled >> event & 1)
		sample_step(model, *at, event, amount);
}

const struct model_listener *model_counts_start(void)
{
	static struct model_listener listener = { .ran = ran, .heard = heard };

	wanted = model_events_wanted();
	sampled = events_sampled(false);
	sampled_with_state = events_sampled(true);
	listener.events = process.settings.profile ? wanted : sampled;
	for (enum model_event event = 0; event < MODEL_EVENT_COUNT; event++)
		if (wanted >> event & 1)
			total_sites[event] =
				sites_for_grains(soft_event_of(event), (struct site_place){ 0 });
	return sampled || process.settings.profile ? &listener : NULL;
}

/*
 * A sample has the registers and the stack of the piece's end. So pieces shrink as one comes near,
 * by what a word can plausibly add, until each is a single block.
 */
uint64_t model_counts_headroom(const struct model_counts *counts)
{
	static const uint32_t most_in_a_word[MODEL_EVENT_COUNT] = {
		[MODEL_STRING_BYTES] = UINT32_MAX,
		[MODEL_TICKS] = 256 * TICKS_PER_CYCLE,
		[MODEL_LOADS] = 8,
		[MODEL_STORES] = 8,
	};
	uint64_t words = UINT64_MAX;

	for (unsigned rest = sampled_with_state; rest; rest &= rest - 1) {
		int event = __builtin_ctz(rest);
		uint64_t left = counts->distances[event] - counts->unsampled[event];

		words = MIN(words, left / (most_in_a_word[event] ?: 2));
	}
	return words;
}
