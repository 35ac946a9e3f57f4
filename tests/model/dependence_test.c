/* The backward search of a trace, against following each load's value forwards through a run. */
#include "made_up.h"
#include "model/dependence.h"
#include "testing.h"

enum {
	TRIALS = 40,
	QUESTIONS = 300,
	LONGEST = 256,
	STEPS = 4000,
	LINE = 64,
};

/* Lags are as a source has them: 0 for a value that does not come from the load. */
struct follower {
	uint64_t line;
	uint32_t lanes[LANE_COUNT];
	size_t store_count;
	struct {
		uint64_t address;
		uint64_t size;
		uint32_t lag;
	} stores[LONGEST * USE_LIMIT];
};

static const struct memory_use *first_load(const struct operation *step)
{
	for (size_t i = 0; i < step->use_count; i++)
		if (step->uses[i].kind & USE_LOADS)
			return &step->uses[i];
	return NULL;
}

static uint32_t lag_of_lanes(const struct follower *follower, uint64_t lanes)
{
	uint32_t lag = 0;

	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		lag = MAX(lag, lanes >> lane & 1 ? follower->lanes[lane] : 0);
	return lag;
}

static uint32_t lag_of_byte(const struct follower *follower, uint64_t address)
{
	for (size_t i = follower->store_count; i-- > 0;)
		if (address - follower->stores[i].address < follower->stores[i].size)
			return follower->stores[i].lag;
	return 0;
}

static uint32_t lag_of_load(const struct follower *follower, uint64_t address, size_t size)
{
	uint32_t lag = address + 56 >= follower->line && address < follower->line + LINE + 56;

	for (size_t i = 0; i < size; i++) {
		uint32_t stored = lag_of_byte(follower, address + i);

		lag = MAX(lag, stored);
	}
	return lag;
}

static uint32_t lag_of_inputs(const struct follower *follower, const struct operation *step,
			      const struct state *state)
{
	uint32_t lag = lag_of_lanes(follower, step->reads | step->addresses_with);

	for (size_t i = 0; i < step->use_count; i++)
		if (step->uses[i].kind & USE_LOADS)
			lag = MAX(lag,
				  lag_of_load(follower, made_up_use_address(state, &step->uses[i]),
					      step->uses[i].size));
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
		follower->stores[follower->store_count].address =
			made_up_use_address(state, &step->uses[i]);
		follower->stores[follower->store_count].size = step->uses[i].size;
		follower->stores[follower->store_count++].lag = lag;
	}
}

static uint64_t line_of(const struct made_up *program, size_t load)
{
	const struct state *state = &program->states[load];

	return made_up_use_address(state, first_load(&program->steps[state->index])) / LINE * LINE;
}

static uint32_t lag_by_following(const struct made_up *program, size_t load, size_t asked,
				 enum need need)
{
	const struct state *state = &program->states[load], *end = &program->states[asked];
	struct follower follower = { line_of(program, load) };

	for (; state < end; state++)
		follow(&follower, &program->steps[state->index], state);
	return need == NEED_ALL
		       ? lag_of_inputs(&follower, &program->steps[end->index], end)
		       : lag_of_lanes(&follower, program->steps[end->index].addresses_with);
}

/* Some of the loads up to a step, which may be one itself. Returns how many of those it needs. */
static size_t ask(const struct made_up *program, const struct history *history,
		  const struct occasion *steps, uint64_t *seed)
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
		sources[count++] = (struct source){ steps[at].progress,
						    history_place(history, steps[at].at.entry),
						    { line_of(program, at), LINE } };
	}
	if (count)
		dependence_find(&steps[asked], need, sources, count);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(sources[i].lag, lag_by_following(program, loads[i], asked, need));
		needed += sources[i].lag > 0;
	}
	return needed;
}

TEST(a_step_needs_the_loads_whose_values_reach_it)
{
	static struct moment moments[STEPS];
	static struct occasion steps[STEPS];
	size_t needed = 0;

	for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
		struct made_up *program = made_up_run(random_next(&seed));
		struct history history =
			made_up_trace(program, 1 + trial % UNIT_STEP_LIMIT, moments, STEPS);

		for (uint64_t i = 0, progress = 0; i < STEPS; i++) {
			struct moment at = moments[i];

			steps[i] = (struct occasion){ model_parameters(1), &history, at, progress };
			progress += unit_progress(at.unit, at.position + 1) -
				    unit_progress(at.unit, at.position);
		}
		for (size_t i = 0; i < QUESTIONS; i++)
			needed += ask(program, &history, steps, &seed);
		free(program);
	}
	assert_in_range(needed, TRIALS * QUESTIONS, TRIALS * QUESTIONS * LATE_LOAD_LIMIT / 2);
}

RUN_TESTS(cmocka_unit_test(a_step_needs_the_loads_whose_values_reach_it))
