/* Whole traces of made-up programs, against a plain reference and against each other. */
#include "made_up.h"
#include "plain_cache.h"

enum {
	TRIALS = 80,
	EVERY_EVENT = (1 << MODEL_EVENT_COUNT) - 1,
	TIMED = 1 << MODEL_TICKS | 1 << MODEL_BRANCH_MISSES,
};

static const struct cutting one_by_one = { .longest_unit = 1, .longest_piece = 4096 };

struct reference {
	struct plain_cache code, data, last, pages;
	uint64_t counts[MODEL_EVENT_COUNT];
};

/* Returns how many levels the bytes have missed. `walks` is for data. */
static unsigned levels_missed(struct reference *reference, struct plain_cache *first,
			      uint64_t address, uint64_t size, bool *walks)
{
	uint64_t step = first->shape.line;
	unsigned levels = 0;

	for (uint64_t line = address / step * step; line < address + size; line += step) {
		if (plain_cache_hits(first, line))
			continue;
		levels = MAX(levels, 1);
		for (uint64_t part = line; part < line + step; part += reference->last.shape.line)
			levels = plain_cache_hits(&reference->last, part) ? levels : 2;
		if (walks)
			*walks |= !plain_cache_hits(&reference->pages, line);
	}
	reference->counts[MODEL_LAST_REFERENCES] += levels > 0;
	reference->counts[MODEL_LAST_MISSES] += levels > 1;
	return levels;
}

static void use_bytes(struct reference *reference, uint64_t address, uint64_t size, unsigned kind)
{
	bool loads = kind & USE_LOADS, walks = false;
	unsigned levels = levels_missed(reference, &reference->data, address, size, &walks);
	uint64_t *counts = reference->counts;

	counts[MODEL_LOADS] += loads;
	counts[MODEL_STORES] += !!(kind & USE_STORES);
	counts[loads ? MODEL_LOAD_MISSES : MODEL_STORE_MISSES] += levels > 0;
	counts[loads ? MODEL_LAST_LOADS : MODEL_LAST_STORES] += levels > 0;
	counts[loads ? MODEL_LAST_LOAD_MISSES : MODEL_LAST_STORE_MISSES] += levels > 1;
	counts[MODEL_PAGE_MISSES] += loads && walks;
}

/* The first line of each string, then the second of each, and so on. */
static void use_strings(struct reference *reference, const struct operation *step,
			const struct state *state)
{
	uint64_t size = step->uses[0].size, line = reference->data.shape.line;
	uint64_t bytes =
		(state->registers[step->counter] - state[1].registers[step->counter]) * size;
	bool backwards = made_up_address(state + 1, step->uses[0].form) <
			 made_up_address(state, step->uses[0].form);

	reference->counts[MODEL_STRING_BYTES] += bytes;
	for (uint64_t turn = 0; bytes && turn <= bytes; turn++) {
		for (const struct memory_use *use = step->uses; use < step->uses + step->use_count;
		     use++) {
			uint64_t low =
				made_up_address(state, use->form) - (backwards ? bytes - size : 0);
			uint64_t first = low / line, last = (low + bytes - 1) / line;

			if (turn <= last - first)
				use_bytes(reference,
					  (backwards ? last - turn : first + turn) * line, 1,
					  use->kind);
		}
	}
}

static void count_plainly(const struct made_up *program, struct model_setup setup,
			  uint64_t counts[MODEL_EVENT_COUNT])
{
	struct reference reference = { plain_cache_of(setup.caches[CACHE_I1]),
				       plain_cache_of(setup.caches[CACHE_D1]),
				       plain_cache_of(setup.caches[CACHE_LL]),
				       plain_cache_of(model_parameters(setup.version)->pages) };

	for (const struct state *state = program->states; state < program->states + RUN_LENGTH;
	     state++) {
		const struct operation *step = &program->steps[state->index];

		reference.counts[MODEL_FETCH_MISSES] +=
			levels_missed(&reference, &reference.code, program->pcs[state->index],
				      step->length, NULL) > 0;
		if (class_repeats(step->class)) {
			use_strings(&reference, step, state);
			continue;
		}
		for (const struct memory_use *use = step->uses; use < step->uses + step->use_count;
		     use++)
			if (use->kind != USE_HINTS)
				use_bytes(&reference, made_up_use_address(state, use), use->size,
					  use->kind);
	}
	memcpy(counts, reference.counts, sizeof(reference.counts));
	free(reference.code.lines);
	free(reference.data.lines);
	free(reference.last.lines);
	free(reference.pages.lines);
}

static struct model_setup random_setup(uint64_t *seed)
{
	struct model_setup setup = model_setup_usual();

	/* The usual caches have code of their own for misses. */
	if (!random_below(seed, 4))
		return setup;
	for (size_t level = 0; level < CACHE_LEVEL_COUNT; level++)
		if (random_below(seed, 4))
			setup.caches[level] = random_shape(seed, level == CACHE_LL ? 512 : 16);
	return setup;
}

static struct cutting random_cutting(uint64_t *seed, bool has_routines)
{
	return (struct cutting){ random_next(seed),
				 1 + random_below(seed, UNIT_STEP_LIMIT),
				 (size_t)1 << random_below(seed, 13),
				 random_below(seed, 2),
				 has_routines,
				 !random_below(seed, 3) };
}

static void assert_same(const uint64_t *counts, const uint64_t *expected, unsigned events,
			size_t trial)
{
	for (size_t event = 0; event < MODEL_EVENT_COUNT; event++)
		if ((events >> event & 1) && counts[event] != expected[event])
			fail_msg("trial %zu, event %zu: %zu, not %zu", trial, event,
				 (size_t)counts[event], (size_t)expected[event]);
}

TEST(the_caches_count_as_the_reference_does)
{
	for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
		struct made_up *program = made_up_run(random_next(&seed));
		struct model_setup setup = random_setup(&seed);
		uint64_t expected[MODEL_EVENT_COUNT], counts[MODEL_EVENT_COUNT];

		count_plainly(program, setup, expected);
		assert_true(expected[MODEL_LOAD_MISSES] && expected[MODEL_FETCH_MISSES]);
		made_up_count(program, setup, EVERY_EVENT, random_cutting(&seed, trial % 2),
			      counts);
		assert_same(counts, expected, EVERY_EVENT & ~TIMED, trial);
		free(program);
	}
}

/* So neither the translator's blocks, nor its routines, nor a signal, can move a count. */
TEST(no_count_depends_on_how_the_trace_is_cut_or_run)
{
	for (uint64_t trial = 0, seed = 2; trial < TRIALS; trial++) {
		struct made_up *program = made_up_run(random_next(&seed));
		struct model_setup setup = random_setup(&seed);
		uint64_t expected[MODEL_EVENT_COUNT], counts[MODEL_EVENT_COUNT];

		made_up_count(program, setup, EVERY_EVENT, one_by_one, expected);
		assert_true(expected[MODEL_TICKS] && expected[MODEL_BRANCH_MISSES]);
		for (size_t i = 0; i < 4; i++) {
			made_up_count(program, setup, EVERY_EVENT, random_cutting(&seed, i % 2),
				      counts);
			assert_same(counts, expected, EVERY_EVENT, trial);
		}
		free(program);
	}
}

TEST(no_count_depends_on_which_others_are_wanted)
{
	for (uint64_t trial = 0, seed = 3; trial < TRIALS / 8; trial++) {
		struct made_up *program = made_up_run(random_next(&seed));
		struct model_setup setup = random_setup(&seed);
		uint64_t expected[MODEL_EVENT_COUNT], counts[MODEL_EVENT_COUNT];

		made_up_count(program, setup, EVERY_EVENT, one_by_one, expected);
		for (size_t event = 0; event < MODEL_EVENT_COUNT; event++) {
			made_up_count(program, setup, 1U << event, random_cutting(&seed, trial % 2),
				      counts);
			assert_same(counts, expected, 1U << event, trial);
		}
		free(program);
	}
}

/* Baselines hold these rules to their counts. Once released, these sums are never to be edited. */
TEST(version_1_never_changes)
{
	struct model_setup setup = model_setup_usual();
	uint64_t ticks = 0, misses = 0, counts[MODEL_EVENT_COUNT];

	setup.version = 1;
	for (uint64_t seed = 0; seed < TRIALS / 4; seed++) {
		struct made_up *program = made_up_run(seed);

		made_up_count(program, setup, EVERY_EVENT, one_by_one, counts);
		ticks += counts[MODEL_TICKS];
		misses += counts[MODEL_BRANCH_MISSES];
		free(program);
	}
	assert_int_equal(misses, 11712);
	assert_int_equal(ticks, 1093002842);
}

RUN_TESTS(cmocka_unit_test(version_1_never_changes),
	  cmocka_unit_test(the_caches_count_as_the_reference_does),
	  cmocka_unit_test(no_count_depends_on_how_the_trace_is_cut_or_run),
	  cmocka_unit_test(no_count_depends_on_which_others_are_wanted))
