#include "model/dependence.h"

enum {
	WORD_SHIFT = 3,
	NEARBY_BYTES = 63, /* and not a line, so that an object's alignment has no bearing */
};

/* The values that the step comes from, at one point before it. Each has a lag, as a source does. */
struct search {
	uint32_t lanes;
	uint32_t lane_lags[LANE_COUNT];
	uint64_t word_bits; /* no word is among the following unless its bit is here */
	size_t word_count;
	struct needed_word {
		uint64_t number;
		uint32_t lag;
	} words[(WINDOW_LIMIT + 1) * USE_LIMIT];

	struct source *sources; /* those at or before this point */
	uint64_t *addresses;
	size_t source_count;
};

static uint64_t word_bit(uint64_t number)
{
	return UINT64_C(1) << number % 64;
}

static void need_lanes(struct search *search, uint32_t lanes, uint32_t lag)
{
	for (; lanes; lanes &= lanes - 1) {
		int lane = __builtin_ctz(lanes);
		uint32_t *known = &search->lane_lags[lane];

		*known = MAX(*known, lag);
		search->lanes |= 1U << lane;
	}
}

/* This and the next return the lag of what a step has made, which is needed no further back. */
static uint32_t settle_lanes(struct search *search, uint32_t written)
{
	uint32_t lag = 0;

	for (uint32_t rest = written & search->lanes; rest; rest &= rest - 1) {
		uint32_t *known = &search->lane_lags[__builtin_ctz(rest)];

		lag = MAX(lag, *known);
		*known = 0;
	}
	search->lanes &= ~written;
	return lag;
}

static uint32_t settle_word(struct search *search, uint64_t number)
{
	uint32_t lag = 0;

	if (!(search->word_bits & word_bit(number)))
		return 0;
	for (size_t i = search->word_count; i-- > 0;) {
		if (search->words[i].number != number)
			continue;
		lag = MAX(lag, search->words[i].lag);
		search->words[i] = search->words[--search->word_count];
	}
	return lag;
}

static void need_load(struct search *search, uint64_t address, uint32_t lag)
{
	search->words[search->word_count++] = (struct needed_word){ address >> WORD_SHIFT, lag };
	search->word_bits |= word_bit(address >> WORD_SHIFT);
	for (size_t i = 0; i < search->source_count; i++)
		if (address - search->addresses[i] + NEARBY_BYTES <= 2 * NEARBY_BYTES)
			search->sources[i].lag = MAX(search->sources[i].lag, lag);
}

static void need_inputs(struct search *search, struct moment at, uint32_t lag)
{
	need_lanes(search, moment_step(at)->reads | moment_step(at)->addresses_with, lag);
	step_for_each_access(access, at.unit, at.position)
		if (access->kind & USE_LOADS)
			need_load(search, entry_address(at.entry, access), lag);
}

static void read_step(struct search *search, const struct model_parameters *parameters,
		      struct moment at)
{
	uint32_t lag = settle_lanes(search, moment_step(at)->writes);

	step_for_each_access(access, at.unit, at.position) {
		uint64_t word = entry_address(at.entry, access) >> WORD_SHIFT;
		uint32_t stored = access->kind & USE_STORES ? settle_word(search, word) : 0;

		lag = MAX(lag, stored);
	}
	if (lag)
		need_inputs(search, at, lag + parameters->classes[moment_step(at)->class].latency);
}

/* Drops the sources that come at this step or after it. */
static void pass_sources(struct search *search, uint64_t place, size_t position)
{
	for (; search->source_count; search->source_count--, search->sources++, search->addresses++)
		if (search->sources->place < place ||
		    (search->sources->place == place && search->sources->position < position))
			break;
}

static uint64_t address_of(const struct history *history, const struct source *source)
{
	struct moment at = history_moment(history, source->place);

	step_for_each_access(access, at.unit, source->position)
		if (access->kind & USE_LOADS)
			return entry_address(at.entry, access);
	return 0;
}

/* An entry says only where the next one is. Returns how many there are, with the last. */
static size_t list_places(const struct history *history, uint64_t first, uint64_t last,
			  uint64_t places[WINDOW_LIMIT + 2])
{
	size_t count = 0;

	for (; first < last; first += history_moment(history, first).unit->word_count)
		places[count++] = first;
	places[count++] = last;
	return count;
}

void dependence_find(const struct occasion *now, enum need need, struct source *sources,
		     size_t count)
{
	const struct history *history = now->history;
	struct moment at = now->at;
	uint64_t places[WINDOW_LIMIT + 2], addresses[LATE_LOAD_LIMIT];
	size_t left = list_places(history, sources[count - 1].place,
				  history_place(history, at.entry), places);
	struct search search;

	search.lanes = 0;
	search.word_bits = search.word_count = 0;
	for (size_t i = 0; i < LANE_COUNT; i++)
		search.lane_lags[i] = 0;
	for (size_t i = 0; i < count; i++) {
		addresses[i] = address_of(history, &sources[i]);
		sources[i].lag = 0;
	}
	search.sources = sources;
	search.addresses = addresses;
	search.source_count = count;
	if (need == NEED_ALL)
		need_inputs(&search, at, 1);
	else
		need_lanes(&search, moment_step(at)->addresses_with, 1);
	for (left--;;) {
		pass_sources(&search, places[left], at.position);
		if (!search.source_count)
			return;
		while (!at.position) {
			at = history_moment(history, places[--left]);
			at.position = entry_steps(at.unit, at.entry);
		}
		at.position--;
		read_step(&search, now->parameters, at);
	}
}
