#include "translator/tools/model_counts.h"

#include "translator/tools/sample.h"
#include "translator/tools/sampler.h"
#include "translator/tools/units.h"

_Static_assert(STEP_EVENT_COUNT + MODEL_EVENT_COUNT == SOFT_EVENT_COUNT &&
		       STEP_EVENT_COUNT + MODEL_TICKS == SOFT_CYCLES &&
		       STEP_EVENT_COUNT + MODEL_LAST_LOADS == SOFT_LLC_LOADS,
	       "the model's events are the software PMU's last, in the same order");

struct model_counts {
	struct sample state; /* the program's, just after the piece that is being run */
	uint64_t published[MODEL_EVENT_COUNT];
	uint64_t unsampled[MODEL_EVENT_COUNT]; /* grains that the sampler has not heard of */
	uint64_t distances[MODEL_EVENT_COUNT]; /* how many of those make a sample due */
};

/* A bit for each event. The last is of those whose samples show more than an address. */
static unsigned wanted, sampled, sampled_with_state;
static int32_t counts_offset;
static uint32_t total_sites[MODEL_EVENT_COUNT];

static struct model_counts *counts_of(const struct thread *thread)
{
	return thread_part(thread, counts_offset);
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

static void add_grains(const struct model *model, uint32_t site, uint64_t grains)
{
	counters_add(model->options.context, site, (int64_t)grains);
}

/* A profile has had each amount as it came. */
static void publish(const struct model *model)
{
	struct model_counts *counts = counts_of(model->options.context);

	for (unsigned rest = process.settings.profile ? 0 : wanted; rest; rest &= rest - 1) {
		enum model_event event = (unsigned)__builtin_ctz(rest);

		add_grains(model, total_sites[event],
			   model_total(model, event) - counts->published[event]);
		counts->published[event] = model_total(model, event);
	}
}

static void sample_step(const struct model *model, struct moment at, enum model_event event,
			uint64_t grains)
{
	struct model_counts *counts = counts_of(model->options.context);
	struct address_alias alias = model->options.alias;
	struct sample sample = counts->state;

	counts->unsampled[event] += grains;
	if (counts->unsampled[event] < counts->distances[event])
		return;
	sample.ip = alias_apply((struct address_alias){ alias.stand_in, alias.size, alias.start },
				moment_pc(at));
	sample.has_returned = (at.unit->flow & (FLOW_RETURNS | FLOW_UNSEEN)) == FLOW_RETURNS;
	publish(model);
	counts->distances[event] = sampler_advance(model->options.context, soft_event_of(event),
						   counts->unsampled[event], sample);
	counts->unsampled[event] = 0;
}

static void sample_unit(const struct model *model, const struct unit *unit, size_t step_count,
			enum model_event event, uint64_t share)
{
	struct model_counts *counts = counts_of(model->options.context);

	if (counts->unsampled[event] + share < counts->distances[event]) {
		counts->unsampled[event] += share;
		return;
	}
	for (struct moment at = { NULL, unit, 0 }; at.position < step_count; at.position++)
		sample_step(model, at, event,
			    unit_share(unit, event, at.position + 1) -
				    unit_share(unit, event, at.position));
}

static void ran(struct model *model, const uint64_t *entry, size_t step_count)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);

	for (size_t i = 0; i < SHARED_EVENT_COUNT; i++) {
		enum model_event event = shared_events[i];
		uint64_t share = wanted >> event & 1 ? unit_share(unit, event, step_count) : 0;

		if (share && process.settings.profile)
			add_grains(model, label_of(unit)->sites[i], share);
		if (share && (sampled >> event & 1))
			sample_unit(model, unit, step_count, event, share);
	}
}

static struct routine_report report_of(const struct unit *unit)
{
	struct routine_report report = { 0 };

	for (size_t i = 0; i < SHARED_EVENT_COUNT; i++) {
		enum model_event event = shared_events[i];

		if (sampled >> event & 1)
			return (struct routine_report){ .calls_listener = true };
		if (process.settings.profile && (wanted >> event & 1))
			report.sums[report.sum_count++] =
				(struct report_sum){ counters_base_offset(label_of(unit)->sites[i]),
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
		add_grains(model, site_of_step(*at, event), amount);
	if (sampled >> event & 1)
		sample_step(model, *at, event, amount);
}

/*
 * A sample has the registers and the stack of the piece's end. So pieces shrink as one comes near,
 * by what a word can plausibly add, until each is a single block.
 */
static uint64_t headroom(const struct thread *thread)
{
	static const uint32_t most_in_a_word[MODEL_EVENT_COUNT] = {
		[MODEL_STRING_BYTES] = UINT32_MAX,
		[MODEL_TICKS] = 256 * TICKS_PER_CYCLE,
		[MODEL_LOADS] = 8,
		[MODEL_STORES] = 8,
	};
	const struct model_counts *counts = counts_of(thread);
	uint64_t words = UINT64_MAX;

	for (unsigned rest = sampled_with_state; rest; rest &= rest - 1) {
		int event = __builtin_ctz(rest);
		uint64_t left = counts->distances[event] - counts->unsampled[event];

		words = MIN(words, left / (most_in_a_word[event] ?: 2));
	}
	return words;
}

static void label(const struct unit *unit, const struct block *block, struct site_place place)
{
	(void)block;
	for (size_t i = 0; process.settings.profile && i < SHARED_EVENT_COUNT; i++) {
		enum soft_event event = soft_event_of(shared_events[i]);
		bool is_needed = (wanted >> shared_events[i] & 1) &&
				 unit_share(unit, shared_events[i], unit->step_count);

		label_of(unit)->sites[i] = !i || is_needed ? sites_for_grains(event, place) : 0;
	}
}

static void run(struct model *model, const struct trace_piece *piece)
{
	struct model_counts *counts = counts_of(model->options.context);

	if (!model->sums)
		memset(counts->published, 0, sizeof(counts->published));
	model->sums = model->options.context;
	counts->state = (struct sample){ .pc = piece->end.next_pc, .registers = piece->registers };
	models_run(model, piece);
	publish(model);
}

/* The sampler starts afresh too. */
static void attach(struct thread *thread)
{
	memset(counts_of(thread)->unsampled, 0, sizeof(counts_of(thread)->unsampled));
	memset(counts_of(thread)->distances, 0, sizeof(counts_of(thread)->distances));
}

const struct model_client *model_counts_start(void)
{
	static struct model_listener listener = { .ran = ran, .heard = heard };
	static struct model_client client = { .label = label,
					      .report = report_of,
					      .run = run,
					      .attach = attach,
					      .headroom = headroom };

	wanted = process.settings.events >> STEP_EVENT_COUNT;
	if (!wanted)
		return NULL;
	sampled = events_sampled(false);
	sampled_with_state = events_sampled(true);
	counts_offset = thread_reserve(sizeof(struct model_counts));
	listener.events = process.settings.profile ? wanted : sampled;
	for (enum model_event event = 0; event < MODEL_EVENT_COUNT; event++)
		if (wanted >> event & 1)
			total_sites[event] =
				sites_for_grains(soft_event_of(event), (struct site_place){ 0 });
	client.events = wanted;
	client.parts = model_parts_for(wanted);
	client.every_block = client.always_checks = sampled_with_state;
	client.listener = sampled || process.settings.profile ? &listener : NULL;
	return &client;
}
