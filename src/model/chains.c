#include "model/chains.h"

#include "model/hash.h"
#include "model/store_queue.h"

/* Each store instruction gets a lane of its own, apart from the registers'. */
enum {
	STORE_LANES = 32,
	NO_STORE = STORE_LANES,
	SETTLING_PASSES = 2,
	MEASURED_PASSES = 2,
	MEMORY_CARRIER = 15, /* registers have the bits below it */
	TICK = 1 << 16,      /* a time counts the loads that lead up to it, below this */
};

struct link {
	const struct unit_step *step;
	bool loads;
	bool stalls;        /* the store that it takes from has only some of its bytes */
	uint8_t takes_from; /* this and the next: a store's lane, or NO_STORE */
	uint8_t stores_to;
};

struct study {
	const struct model_parameters *parameters;
	uint32_t steps_read; /* before the present entry, of both rounds */
	uint32_t stall_count;
	struct store_queue queue;
	struct store {
		uint64_t pc;
		uint64_t address; /* its latest, unless another has gone there since */
	} stores[STORE_LANES];
	size_t store_count;
	uint32_t by_pc[128], by_address[128]; /* a bit for each store that hashes there */
	struct link links[ROUND_LIMIT];
	size_t link_count;
	const struct link *first_link; /* of those that are run */
	uint64_t live;                 /* this and the next: what is not made anew before its use */
	uint64_t live_stores;
};

struct times {
	uint64_t registers[LANE_COUNT];
	uint64_t stores[STORE_LANES + 1];
};

static uint8_t store_at(const struct study *study, uint64_t address)
{
	for (uint32_t rest = *SLOT_FOR(study->by_address, address); rest; rest &= rest - 1)
		if (study->stores[__builtin_ctz(rest)].address == address)
			return (uint8_t)__builtin_ctz(rest);
	return NO_STORE;
}

static void set_address(struct study *study, unsigned lane, uint64_t address)
{
	*SLOT_FOR(study->by_address, study->stores[lane].address) &= ~(1U << lane);
	*SLOT_FOR(study->by_address, address) |= 1U << lane;
	study->stores[lane].address = address;
}

/* The instruction's own lane, or a new one while there are any. */
static uint8_t lane_for(struct study *study, uint64_t pc)
{
	uint32_t *lanes = SLOT_FOR(study->by_pc, pc);

	for (uint32_t rest = *lanes; rest; rest &= rest - 1)
		if (study->stores[__builtin_ctz(rest)].pc == pc)
			return (uint8_t)__builtin_ctz(rest);
	if (study->store_count == STORE_LANES)
		return NO_STORE;
	*lanes |= 1U << study->store_count;
	study->stores[study->store_count] = (struct store){ pc };
	return (uint8_t)study->store_count++;
}

static uint8_t note_store(struct study *study, struct moment at, const struct access *access)
{
	uint64_t address = entry_address(at.entry, access);
	uint8_t earlier = store_at(study, address), lane = lane_for(study, moment_pc(at));

	if (earlier != NO_STORE && earlier != lane)
		set_address(study, earlier, 0);
	if (lane != NO_STORE)
		set_address(study, lane, address);
	store_queue_add(&study->queue,
			(struct queued_store){ address, study->steps_read + access->position,
					       access->reach });
	return lane;
}

static void note_load(struct study *study, struct link *link, struct moment at,
		      const struct access *access)
{
	uint64_t address = entry_address(at.entry, access);
	uint32_t step = study->steps_read + access->position;
	const struct queued_store *queued =
		store_queue_find(&study->queue, study->parameters, address, access->reach, step);

	link->loads = true;
	link->takes_from = store_at(study, queued ? queued->address : address);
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

/* NO_STORE has none. */
static uint32_t store_bit(uint8_t store)
{
	return (uint32_t)(UINT64_C(1) << store);
}

/* Keeps only the links that bear on what the next round starts with. In a long one, few do. */
static void drop_dead_ends(struct study *study)
{
	struct link *end = study->links + study->link_count, *kept = end;
	uint64_t live = UINT64_MAX, live_stores = UINT64_MAX;

	for (const struct link *next = end; next > study->links; next--) {
		struct link link = next[-1];
		uint64_t made = lane_bits(link.step->writes), stored = store_bit(link.stores_to);
		uint64_t used =
			link.step->reads | (link.loads ? lane_bits(link.step->addresses_with) : 0);
		bool matters = (made & live) | (stored & live_stores);

		kept[-1] = link;
		kept -= matters;
		live = (live & ~made) | (used & -(uint64_t)matters);
		live_stores =
			(live_stores & ~stored) | (store_bit(link.takes_from) & -(uint64_t)matters);
	}
	study->first_link = kept;
	study->live = live;
	study->live_stores = live_stores;
}

static uint64_t greatest_growth(const struct times *before, const struct times *after)
{
	uint64_t growth = 0;

	for (size_t i = 0; i < LANE_COUNT; i++)
		growth = MAX(growth, after->registers[i] - before->registers[i]);
	for (size_t i = 0; i < STORE_LANES; i++)
		growth = MAX(growth, after->stores[i] - before->stores[i]);
	return growth;
}

/* Where the chains that grow by at least half that much pass from one round to the next. */
static uint16_t carriers_of(const struct study *study, const struct times *before,
			    const struct times *after, uint64_t growth)
{
	unsigned carriers = 0;

	for (size_t i = 0; i < LANE_COUNT; i++)
		if ((study->live >> i & 1) &&
		    after->registers[i] - before->registers[i] >= growth / 2)
			carriers |= 1U << i % MEMORY_CARRIER;
	for (size_t i = 0; i < study->store_count; i++)
		if ((study->live_stores >> i & 1) &&
		    after->stores[i] - before->stores[i] >= growth / 2)
			carriers |= 1U << MEMORY_CARRIER;
	return (uint16_t)carriers;
}

/*
 * A chain that goes from round to round sets the pace, and loads that stall are one, since they
 * take turns. Other chains overlap as far as there is room.
 */
struct pace_limit chains_study(const struct model_parameters *parameters,
			       const struct history *history, uint64_t earlier, uint64_t start,
			       uint64_t end)
{
	struct times times = { 0 };
	struct study study;

	study.parameters = parameters;
	study.store_count = study.link_count = study.queue.count = 0;
	study.steps_read = study.stall_count = 0;
	for (size_t i = 0; i < COUNT_OF(study.by_pc); i++)
		study.by_pc[i] = study.by_address[i] = 0;
	study.first_link = study.links;
	note_stores(&study, history, earlier, start);
	read_round(&study, history, start, end);

	uint64_t longest = run_round(&study, &times);

	drop_dead_ends(&study);
	for (size_t i = 1; i < SETTLING_PASSES; i++)
		run_round(&study, &times);

	struct times settled = times;

	for (size_t i = 0; i < MEASURED_PASSES; i++)
		run_round(&study, &times);

	uint64_t stalled = (uint64_t)study.stall_count * parameters->stall * TICK * MEASURED_PASSES;
	uint64_t growth = greatest_growth(&settled, &times), carried = MAX(growth, stalled);
	uint64_t overlapped =
		longest / TICK * study.link_count / (study.link_count + parameters->scheduler);
	struct pace_limit limit = { (uint32_t)MAX(carried / TICK / MEASURED_PASSES, overlapped),
				    (uint32_t)MIN(growth % TICK / MEASURED_PASSES, ROUND_LIMIT) };

	if (limit.ticks > overlapped)
		limit.carriers = stalled >= growth ? UINT16_MAX
						   : carriers_of(&study, &settled, &times, growth);
	return limit;
}
