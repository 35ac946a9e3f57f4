#include "model/dependence.h"

enum {
	WORD = 8,
	WIDEST = 64,
	BESIDE_LINE = 56, /* bytes, so that a small object's alignment has no bearing */
};

/* The values that the step comes from, at one point before it. Each has a lag, as a source does. */
struct search {
	uint64_t lanes;
	uint32_t lane_lags[LANE_COUNT];
	uint64_t word_bits; /* a store can meet the following only if it has one of these */
	size_t load_count;
	struct needed_load {
		uint64_t address;
		uint64_t bytes; /* a bit for each from there on whose store has not been found */
		uint32_t lag;
	} loads[(WINDOW_LIMIT + 1) * USE_LIMIT];

	struct source *sources; /* those at or before this point */
	struct source *sources_end;
};

/* A bit for each byte of an access, from its first. */
static uint64_t bytes_of(const struct access *access)
{
	return UINT64_MAX >> (WIDEST - 1 - MIN(access->reach, WIDEST - 1));
}

/* A bit for each word that it lies in, in a ring of them. */
static uint64_t word_bits_of(uint64_t address, const struct access *access)
{
	uint64_t bits = (UINT64_C(2) << (address % WORD + access->reach) / WORD) - 1;
	unsigned first = address / WORD % 64;

	return bits << first | bits >> (-first % 64);
}

static void need_lanes(struct search *search, uint64_t lanes, uint32_t lag)
{
	for (; lanes; lanes &= lanes - 1) {
		int lane = __builtin_ctzll(lanes);
		uint32_t *known = &search->lane_lags[lane];

		*known = MAX(*known, lag);
		search->lanes |= UINT64_C(1) << lane;
	}
}

/* This and the next return the lag of what a step has made, which is needed no further back. */
static uint32_t settle_lanes(struct search *search, uint64_t written)
{
	uint32_t lag = 0;

	for (uint64_t rest = written & search->lanes; rest; rest &= rest - 1) {
		uint32_t *known = &search->lane_lags[__builtin_ctzll(rest)];

		lag = MAX(lag, *known);
		*known = 0;
	}
	search->lanes &= ~written;
	return lag;
}

static uint32_t settle_store(struct search *search, uint64_t address, const struct access *access)
{
	uint32_t lag = 0;

	if (!(search->word_bits & word_bits_of(address, access)))
		return 0;
	for (size_t i = search->load_count; i-- > 0;) {
		struct needed_load *load = &search->loads[i];
		uint64_t above = address - load->address, below = -above;
		uint64_t stored = above < WIDEST   ? bytes_of(access) << above
				  : below < WIDEST ? bytes_of(access) >> below
						   : 0;

		if (!(load->bytes & stored))
			continue;
		lag = MAX(lag, load->lag);
		load->bytes &= ~stored;
		if (!load->bytes)
			*load = search->loads[--search->load_count];
	}
	return lag;
}

static void need_load(struct search *search, uint64_t address, const struct access *access,
		      uint32_t lag)
{
	search->loads[search->load_count++] =
		(struct needed_load){ address, bytes_of(access), lag };
	search->word_bits |= word_bits_of(address, access);
	for (struct source *source = search->sources; source < search->sources_end; source++)
		if (address - source->line.start + BESIDE_LINE <
		    source->line.size + 2 * BESIDE_LINE)
			source->lag = MAX(source->lag, lag);
}

static void need_inputs(struct search *search, struct moment at, uint32_t lag)
{
	need_lanes(search, moment_step(at)->reads | lane_bits(moment_step(at)->addresses_with),
		   lag);
	step_for_each_access(access, at.unit, at.position)
		if (access->kind & USE_LOADS)
			need_load(search, entry_address(at.entry, access), access, lag);
}

/* Returns the lag of its inputs. */
static uint32_t read_step(struct search *search, const struct model_parameters *parameters,
			  struct moment at)
{
	uint32_t lag = settle_lanes(search, lane_bits(moment_step(at)->writes));

	step_for_each_access(access, at.unit, at.position) {
		uint32_t stored =
			access->kind & USE_STORES
				? settle_store(search, entry_address(at.entry, access), access)
				: 0;

		lag = MAX(lag, stored);
	}
	if (!lag)
		return 0;
	lag += parameters->classes[moment_step(at)->class].latency;
	need_inputs(search, at, lag);
	return lag;
}

/* Those of a step that has been read, and whose inputs have this lag. False if none is left. */
static bool pass_sources(struct search *search, uint64_t progress, uint32_t lag)
{
	for (; search->sources < search->sources_end; search->sources++) {
		if (search->sources->progress < progress)
			return true;
		search->sources->lag = MAX(search->sources->lag, lag);
	}
	return false;
}

/* An entry says only where the next one is. Returns how many come before the last. */
static size_t list_places(const struct history *history, uint64_t first, uint64_t last,
			  uint64_t places[WINDOW_LIMIT + 1])
{
	size_t count = 0;

	for (; first < last; first += history_moment(history, first).unit->word_count)
		places[count++] = first;
	return count;
}

void dependence_find(const struct occasion *now, enum need need, struct source *sources,
		     size_t count)
{
	struct moment at = now->at;
	uint64_t places[WINDOW_LIMIT + 1], progress = now->progress;
	size_t left = list_places(now->history, sources[count - 1].place,
				  history_place(now->history, at.entry), places);
	uint32_t lag = need == NEED_ALL;
	struct search search;

	search.lanes = 0;
	search.word_bits = search.load_count = 0;
	for (size_t i = 0; i < LANE_COUNT; i++)
		search.lane_lags[i] = 0;
	search.sources = sources;
	search.sources_end = sources + count;
	if (need == NEED_ALL)
		need_inputs(&search, at, lag);
	else
		need_lanes(&search, lane_bits(moment_step(at)->addresses_with), 1);
	while (pass_sources(&search, progress, lag)) {
		if (!at.position) {
			at = history_moment(now->history, places[--left]);
			at.position = entry_steps(at.unit, at.entry);
		}
		at.position--;
		progress -= unit_progress(at.unit, at.position + 1) -
			    unit_progress(at.unit, at.position);
		lag = read_step(&search, now->parameters, at);
	}
}
