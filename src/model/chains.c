#include "model/chains.h"

#include "model/round_stores.h"
#include "model/store_queue.h"

enum {
	SETTLING_PASSES = 2,
	MEASURED_PASSES = 2,
	HANDOVER_LIMIT = ROUND_STORE_LIMIT / 2,
	MEMORY_CARRIER = 15, /* registers have the bits below it */
	TICK = 1 << 16,      /* a time counts the loads that lead up to it, below this */
};

struct link {
	const struct unit_step *step;
	bool loads;
	bool stalls;         /* the store that it takes from has only some of its bytes */
	uint16_t takes_from; /* this and the next: a store's number, or NO_STORE */
	uint16_t stores_to;
};

/* What one round leaves in memory for the next. */
struct handover {
	uint16_t earlier;
	uint16_t stand_in;
};

struct study {
	const struct model_parameters *parameters;
	uint32_t steps_read; /* before the present entry, of both rounds */
	uint32_t stall_count;
	struct store_queue queue;
	struct round_stores stores;
	struct handover handovers[HANDOVER_LIMIT];
	size_t handover_count;
	struct link links[ROUND_LIMIT];
	size_t link_count;
	const struct link *first_link; /* of those that are run */
	uint64_t live;                 /* the lanes that are not written before they are read */
};

/* When values are ready. */
struct times {
	uint64_t registers[LANE_COUNT];
	uint64_t stores[ROUND_STORE_LIMIT + 1];
};

/* How much later they are, some rounds on. */
struct growths {
	uint64_t registers[LANE_COUNT];
	uint64_t memory; /* the most, of any handover */
	uint64_t greatest;
};

static uint16_t note_store(struct study *study, struct moment at, const struct access *access)
{
	uint64_t address = entry_address(at.entry, access);

	store_queue_add(&study->queue,
			(struct queued_store){ address, study->steps_read + access->position,
					       access->reach });
	return round_stores_add(&study->stores, moment_pc(at), address);
}

static void note_load(struct study *study, struct link *link, struct moment at,
		      const struct access *access)
{
	uint64_t address = entry_address(at.entry, access);
	uint32_t step = study->steps_read + access->position;
	const struct queued_store *queued =
		store_queue_find(&study->queue, study->parameters, address, access->reach, step);

	link->loads = true;
	link->takes_from = round_stores_at(&study->stores, queued ? queued->address : address);
	link->stalls = queued && !queued_store_has_all(queued, address, access->reach);
	study->stall_count += link->stalls;
}

/* How many of an entry's steps there is room for, after `done` others. */
static size_t steps_to_read(struct moment at, size_t done)
{
	return MIN(entry_steps(at.unit, at.entry), ROUND_LIMIT - done);
}

static void note_stores(struct study *study, const struct history *history, uint64_t place,
			uint64_t end)
{
	while (place < end) {
		struct moment at = history_moment(history, place);
		size_t count = steps_to_read(at, study->steps_read);

		for (const struct access *access = unit_accesses(at.unit);
		     access < step_accesses(at.unit, count); access++) {
			at.position = access->position;
			if (access->kind & USE_STORES)
				note_store(study, at, access);
		}
		study->steps_read += (uint32_t)count;
		place += at.unit->word_count;
	}
}

static void add_links(struct study *study, struct moment at)
{
	struct link *links = study->links + study->link_count;
	size_t count = steps_to_read(at, study->link_count);

	for (size_t i = 0; i < count; i++)
		links[i] = (struct link){ &at.unit->steps[i], false, false, NO_STORE, NO_STORE };
	for (const struct access *access = unit_accesses(at.unit);
	     access < step_accesses(at.unit, count); access++) {
		struct link *link = &links[at.position = access->position];

		if (access->kind & USE_LOADS)
			note_load(study, link, at, access);
		if (access->kind & USE_STORES)
			link->stores_to = note_store(study, at, access);
	}
	study->link_count += count;
	study->steps_read += (uint32_t)count;
}

static void read_round(struct study *study, const struct history *history, uint64_t place,
		       uint64_t end)
{
	while (place < end) {
		struct moment at = history_moment(history, place);

		add_links(study, at);
		place += at.unit->word_count;
	}
}

/* A load that has no stand-in to wait for is like any other. */
static void find_handovers(struct study *study)
{
	study->handover_count = 0;
	for (struct link *link = study->links; link < study->links + study->link_count; link++) {
		if (link->takes_from == NO_STORE || link->takes_from > study->stores.earlier_count)
			continue;

		struct handover found = { link->takes_from,
					  round_stores_stand_in(&study->stores, link->takes_from) };

		if (found.stand_in != NO_STORE && study->handover_count < HANDOVER_LIMIT)
			study->handovers[study->handover_count++] = found;
		else
			link->takes_from = NO_STORE;
	}
}

static uint64_t latest_of(const struct times *times, uint64_t lanes)
{
	uint64_t latest = 0;

	for (; lanes; lanes &= lanes - 1)
		latest = MAX(latest, times->registers[__builtin_ctzll(lanes)]);
	return latest;
}

/* As a processor with no limit to its width would. Returns when the last result is ready. */
static uint64_t run_round(const struct study *study, struct times *times)
{
	const struct model_parameters *parameters = study->parameters;
	uint64_t end = 0;

	for (size_t i = 0; i < study->handover_count; i++)
		times->stores[study->handovers[i].earlier] =
			times->stores[study->handovers[i].stand_in];
	for (const struct link *link = study->first_link; link < study->links + study->link_count;
	     link++) {
		uint64_t ready = latest_of(times, link->step->reads), loaded = 0;

		if (link->takes_from != NO_STORE)
			loaded = times->stores[link->takes_from] +
				 (uint64_t)TICK * (link->stalls ? parameters->stall
								: parameters->forward_latency);
		else if (link->loads)
			loaded = latest_of(times, lane_bits(link->step->addresses_with)) +
				 (uint64_t)TICK * parameters->load_latency + 1;
		ready = MAX(ready, loaded) +
			(uint64_t)TICK * parameters->classes[link->step->class].latency;
		for (uint64_t lanes = lane_bits(link->step->writes); lanes; lanes &= lanes - 1)
			times->registers[__builtin_ctzll(lanes)] = ready;
		times->stores[link->stores_to] = ready;
		end = MAX(end, ready);
	}
	return end;
}

/* Keeps only the links that bear on what the next round starts with. In a long one, few do. */
static void drop_dead_ends(struct study *study)
{
	struct link *end = study->links + study->link_count, *kept = end;
	bool is_taken[ROUND_STORE_LIMIT + 1];
	uint64_t live = UINT64_MAX;

	for (size_t i = 0; i <= study->stores.count; i++)
		is_taken[i] = false;
	for (size_t i = 0; i < study->handover_count; i++)
		is_taken[study->handovers[i].stand_in] = true;
	for (const struct link *next = end; next > study->links; next--) {
		struct link link = next[-1];
		uint64_t made = lane_bits(link.step->writes);
		uint64_t used =
			link.step->reads | (link.loads ? lane_bits(link.step->addresses_with) : 0);
		bool matters = (made & live) | is_taken[link.stores_to];

		kept[-1] = link;
		kept -= matters;
		live = (live & ~made) | (used & -(uint64_t)matters);
		is_taken[link.takes_from] |= matters & (link.takes_from != NO_STORE);
	}
	study->first_link = kept;
	study->live = live;
}

static struct growths measure_growths(const struct study *study, struct times *times)
{
	uint64_t handed_over[HANDOVER_LIMIT];
	struct growths growths = { 0 };

	for (size_t i = 0; i < LANE_COUNT; i++)
		growths.registers[i] = times->registers[i];
	for (size_t i = 0; i < study->handover_count; i++)
		handed_over[i] = times->stores[study->handovers[i].stand_in];
	for (size_t i = 0; i < MEASURED_PASSES; i++)
		run_round(study, times);
	for (size_t i = 0; i < study->handover_count; i++)
		growths.memory = MAX(growths.memory,
				     times->stores[study->handovers[i].stand_in] - handed_over[i]);
	growths.greatest = growths.memory;
	for (size_t i = 0; i < LANE_COUNT; i++) {
		growths.registers[i] = times->registers[i] - growths.registers[i];
		growths.greatest = MAX(growths.greatest, growths.registers[i]);
	}
	return growths;
}

/* Where the chains that grow at least half as fast as any pass from one round to the next. */
static uint16_t carriers_of(const struct study *study, const struct growths *growths)
{
	unsigned carriers = growths->memory >= growths->greatest / 2 ? 1U << MEMORY_CARRIER : 0;

	for (size_t i = 0; i < LANE_COUNT; i++)
		if ((study->live >> i & 1) && growths->registers[i] >= growths->greatest / 2)
			carriers |= 1U << i % MEMORY_CARRIER;
	return (uint16_t)carriers;
}

static void start_times(const struct study *study, struct times *times)
{
	for (size_t i = 0; i < LANE_COUNT; i++)
		times->registers[i] = 0;
	for (size_t i = 0; i <= study->stores.count; i++)
		times->stores[i] = 0;
}

/*
 * A chain that goes from round to round sets the pace, and loads that stall are one, since they
 * take turns. Other chains overlap as far as there is room.
 */
struct pace_limit chains_study(const struct model_parameters *parameters,
			       const struct history *history, uint64_t earlier, uint64_t start,
			       uint64_t end)
{
	struct study study;
	struct times times;

	study.parameters = parameters;
	study.link_count = study.queue.count = 0;
	study.steps_read = study.stall_count = 0;
	study.first_link = study.links;
	round_stores_start(&study.stores);
	note_stores(&study, history, earlier, start);
	study.stores.earlier_count = study.stores.count;
	read_round(&study, history, start, end);
	find_handovers(&study);
	start_times(&study, &times);

	uint64_t longest = run_round(&study, &times);

	drop_dead_ends(&study);
	for (size_t i = 1; i < SETTLING_PASSES; i++)
		run_round(&study, &times);

	struct growths growths = measure_growths(&study, &times);
	uint64_t stalled = (uint64_t)study.stall_count * parameters->stall * TICK * MEASURED_PASSES;
	uint64_t growth = growths.greatest, carried = MAX(growth, stalled);
	uint64_t overlapped =
		longest / TICK * study.link_count / (study.link_count + parameters->scheduler);
	struct pace_limit limit = { (uint32_t)MAX(carried / TICK / MEASURED_PASSES, overlapped),
				    (uint32_t)MIN(growth % TICK / MEASURED_PASSES, ROUND_LIMIT) };

	if (limit.ticks > overlapped)
		limit.carriers = stalled >= growth ? UINT16_MAX : carriers_of(&study, &growths);
	return limit;
}
