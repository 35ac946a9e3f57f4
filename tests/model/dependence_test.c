/* The backward search of a trace, against following each load's value forwards through a run. */
#include "made_up.h"
#include "model/dependence.h"
#include "testing.h"

enum {
	TRIALS = 40,
	QUESTIONS = 300,
	LONGEST = 256,
	STEPS = 4000,
};

/* Lags are as a source has them: 0 for a value that does not come from the load. */
struct follower {
	uint64_t missed;
	uint32_t lanes[LANE_COUNT];
	size_t store_count;
	struct {
		uint64_t word;
		uint32_t lag;
	} stores[LONGEST * USE_LIMIT];
};

static uint64_t address_in(const struct state *state, const struct memory_use *use)
{
	return made_up_address(state, use->form) + (uint64_t)use->displacement;
}

static const struct memory_use *first_load(const struct operation *step)
{
	for (size_t i = 0; i < step->use_count; i++)
		if (step->uses[i].kind & USE_LOADS)
			return &step->uses[i];
	return NULL;
}

static uint32_t lag_of_lanes(const struct follower *follower, uint32_t lanes)
{
	uint32_t lag = 0;

	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		lag = MAX(lag, lanes >> lane & 1 ? follower->lanes[lane] : 0);
	return lag;
}

static uint32_t lag_of_load(const struct follower *follower, uint64_t address)
{
	uint32_t lag = 0;

	for (size_t i = 0; i < follower->store_count; i++)
		if (follower->stores[i].word == address / 8)
			lag = follower->stores[i].lag;
	return MAX(lag, MAX(address, follower->missed) - MIN(address, follower->missed) < 64);
}

static uint32_t lag_of_inputs(const struct follower *follower, const struct operation *step,
			      const struct state *state)
{
	uint32_t lag = lag_of_lanes(follower, step->reads | step->addresses_with);

	for (size_t i = 0; i < step->use_count; i++)
		if (step->uses[i].kind & USE_LOADS)
			lag = MAX(lag, lag_of_load(follower, address_in(state, &step->uses[i])));
	return lag;
}

static void follow(struct follower *follower, const struct operation *step,
		   const struct state *state)
{
	uint32_t lag = lag_of_inputs(follower, step, state);

	lag += lag ? model_parameters(1)->classes[step->class].latency : 0;
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		if (step->writes >> lane & 1)
			follower->lanes[lane] = lag;
	for (size_t i = 0; i < step->use_count; i++) {
		if (!(step->uses[i].kind & USE_STORES))
			continue;
		follower->stores[follower->store_count].word =
			address_in(state, &step->uses[i]) / 8;
		follower->stores[follower->store_count++].lag = lag;
	}
}

static uint32_t lag_by_following(const struct made_up *program, size_t load, size_t asked,
				 enum need need)
{
	const struct state *state = &program->states[load], *end = &program->states[asked];
	struct follower follower = { address_in(state, first_load(&program->steps[state->index])) };

	for (; state < end; state++)
		follow(&follower, &program->steps[state->index], state);
	return need == NEED_ALL
		       ? lag_of_inputs(&follower, &program->steps[end->index], end)
		       : lag_of_lanes(&follower, program->steps[end->index].addresses_with);
}

/* Some of the loads up to a step, which may be one itself. Returns how many of those it needs. */
static size_t ask(const struct made_up *program, const struct history *history,
		  const struct moment *moments, uint64_t *seed)
{
	size_t asked = LONGEST + random_below(seed, STEPS - LONGEST), count = 0, needed = 0;
	size_t loads[LATE_LOAD_LIMIT], rarity = 1 + random_below(seed, 8);
	enum need need = random_below(seed, 2) ? NEED_ALL : NEED_ADDRESS;
	struct source sources[LATE_LOAD_LIMIT];

	for (size_t at = asked; at > asked - LONGEST && count < LATE_LOAD_LIMIT; at--) {
		if (!first_load(&program->steps[program->states[at].index]) ||
		    random_below(seed, rarity))
			continue;
		loads[count] = at;
		sources[count++] = (struct source){ history_place(history, moments[at].entry),
						    moments[at].position };
	}
	if (count)
		dependence_find(&(struct occasion){ model_parameters(1), history, moments[asked] },
				need, sources, count);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(sources[i].lag, lag_by_following(program, loads[i], asked, need));
		needed += sources[i].lag > 0;
	}
	return needed;
}

TEST(a_step_needs_the_loads_whose_values_reach_it)
{
	static struct moment moments[STEPS];
	size_t needed = 0;

	for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
		struct made_up *program = made_up_run(random_next(&seed));
		struct history history =
			made_up_trace(program, 1 + trial % UNIT_STEP_LIMIT, moments, STEPS);

		for (size_t i = 0; i < QUESTIONS; i++)
			needed += ask(program, &history, moments, &seed);
		free(program);
	}
	assert_in_range(needed, TRIALS * QUESTIONS, TRIALS * QUESTIONS * LATE_LOAD_LIMIT / 2);
}

RUN_TESTS(cmocka_unit_test(a_step_needs_the_loads_whose_values_reach_it))
