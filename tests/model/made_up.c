#include "made_up.h"

#include <sys/mman.h>

#include "testing.h"
#include "translator/core/replay.h"

enum {
	STACK = 0, /* these two are registers */
	COUNTER = 1,
	CODE_START = 0x400000,
	DATA_START = 0x10000000,
	SLOT_LIMIT = PROGRAM_LENGTH * UNIT_STEP_LIMIT,
	PIECE_LIMIT = 4096,
	LOG_WORDS = HISTORY_WORDS + PIECE_LIMIT * (CAPTURE_LIMIT + 1) + 1,
	ROUTINE_AREA = 64 << 20,
};

static uint8_t any_register(uint64_t *seed)
{
	return (uint8_t)(2 + random_below(seed, MADE_UP_REGISTERS - 2));
}

/* Often beside the use before, so that some are merged. */
static struct memory_use random_use(uint64_t *seed, struct address_form *latest)
{
	static const uint8_t kinds[] = { USE_LOADS,  USE_LOADS,  USE_LOADS,
					 USE_STORES, USE_STORES, USE_LOADS | USE_STORES,
					 USE_HINTS };
	size_t choice = random_below(seed, 10);

	if (choice < 4)
		*latest = (struct address_form){ choice == 0   ? NO_ADDRESS_REGISTER
						 : choice == 1 ? STACK
							       : any_register(seed),
						 choice == 3 ? any_register(seed)
							     : NO_ADDRESS_REGISTER };

	/* Some are a power of two away, and so compete for a set. */
	int64_t far = random_below(seed, 6) ? 0 : INT64_C(64) << random_below(seed, 8);

	return (struct memory_use){ (latest->base == NO_ADDRESS_REGISTER ? DATA_START : -24) + far +
					    4 * (int64_t)random_below(seed, 16),
				    *latest, (uint8_t)(1 << random_below(seed, 6)),
				    kinds[random_below(seed, sizeof(kinds))] };
}

static void make_string(struct operation *step, uint64_t *seed)
{
	uint8_t size = (uint8_t)(1 << random_below(seed, 4));

	step->class = CLASS_BULK;
	step->use_count = 2;
	step->uses[0] = (struct memory_use){ 0, { 2, NO_ADDRESS_REGISTER }, size, USE_LOADS };
	step->uses[1] = (struct memory_use){ 0, { 3, NO_ADDRESS_REGISTER }, size, USE_STORES };
	step->changes = 1 << COUNTER | 1 << 2 | 1 << 3;
}

static void make_branch(struct made_up *program, size_t index, uint64_t *seed)
{
	static const uint8_t flows[] = { FLOW_CONDITIONAL,
					 FLOW_CONDITIONAL,
					 FLOW_CONDITIONAL | FLOW_BACKWARD,
					 FLOW_CONDITIONAL | FLOW_BACKWARD,
					 FLOW_CALLS,
					 FLOW_RETURNS,
					 FLOW_COMPUTED,
					 FLOW_COMPUTED | FLOW_BACKWARD,
					 FLOW_COMPUTED | FLOW_CALLS };
	uint8_t flow = flows[random_below(seed, sizeof(flows))];

	program->steps[index].flow = flow;
	program->targets[index] = flow & FLOW_BACKWARD
					  ? index - random_below(seed, MIN(index, 12) + 1)
					  : (index + 2 + random_below(seed, 30)) % PROGRAM_LENGTH;
}

static void make_step(struct made_up *program, size_t index, uint64_t *seed,
		      struct address_form *latest)
{
	struct operation *step = &program->steps[index];
	size_t choice = random_below(seed, 100);

	*step = (struct operation){ .length = (uint8_t)(1 + random_below(seed, 15)),
				    .class = (uint8_t)random_below(seed, CLASS_GATHER),
				    .reads = 1U << any_register(seed),
				    .writes = 1U << any_register(seed),
				    .changes = choice % 4 ? 0 : 1U << any_register(seed),
				    .stepped = STACK,
				    .step = (int8_t)(choice % 9   ? 0
						     : choice % 2 ? 8
								  : -8),
				    .counter = COUNTER };
	while (step->use_count < USE_LIMIT && random_below(seed, 5) < 2) {
		step->uses[step->use_count++] = random_use(seed, latest);
		step->addresses_with |=
			latest->base == NO_ADDRESS_REGISTER ? 0 : 1U << latest->base;
	}
	if (index == PROGRAM_LENGTH - 1)
		step->flow = FLOW_COMPUTED;
	else if (choice < 1)
		make_string(step, seed);
	else if (choice < 14)
		make_branch(program, index, seed);
}

/* Branches differ in how often they go the other way: some almost never. */
static size_t next_index(const struct made_up *program, size_t index, uint64_t *seed,
			 size_t *caller)
{
	unsigned flow = program->steps[index].flow;
	bool strays = !random_below(seed, (size_t)2 << index % 8);

	if ((flow & FLOW_COMPUTED) && strays)
		return random_below(seed, PROGRAM_LENGTH);
	if (flow & FLOW_CALLS)
		*caller = index + 1;
	if (flow & FLOW_RETURNS)
		return random_below(seed, 4) ? *caller : random_below(seed, PROGRAM_LENGTH);
	return flow && !(strays && (flow & FLOW_CONDITIONAL)) ? program->targets[index] : index + 1;
}

static void run_step(const struct operation *step, struct state *state, uint64_t *seed)
{
	uint64_t *registers = state->registers;

	registers[STACK] += (uint64_t)step->step;
	if (class_repeats(step->class)) {
		uint64_t count = random_below(seed, 100), moved = count * step->uses[0].size;

		moved = count % 3 ? moved : -moved;
		registers[COUNTER] -= count;
		registers[2] += moved;
		registers[3] += moved;
	} else if (step->changes) {
		registers[__builtin_ctz(step->changes)] =
			DATA_START + random_below(seed, (size_t)256 << random_below(seed, 18));
	}
}

struct made_up *made_up_run(uint64_t seed)
{
	struct made_up *program = calloc(1, sizeof(*program));
	struct address_form latest = { STACK, NO_ADDRESS_REGISTER };
	size_t caller = 0;

	assert_non_null(program);
	program->pcs[0] = CODE_START;
	for (size_t i = 0; i < PROGRAM_LENGTH; i++) {
		make_step(program, i, &seed, &latest);
		program->pcs[i + 1] = program->pcs[i] + program->steps[i].length;
	}
	for (size_t i = 0; i < MADE_UP_REGISTERS; i++)
		program->states[0].registers[i] = DATA_START;
	for (struct state *state = program->states; state < program->states + RUN_LENGTH; state++) {
		state[1] = state[0];
		state[1].index = next_index(program, state->index, &seed, &caller);
		run_step(&program->steps[state->index], state + 1, &seed);
	}
	return program;
}

uint64_t made_up_address(const struct state *state, struct address_form form)
{
	return (form.base == NO_ADDRESS_REGISTER ? 0 : state->registers[form.base]) +
	       (form.index == NO_ADDRESS_REGISTER ? 0 : state->registers[form.index] << form.shift);
}

/* What the translator would keep. A unit's slot follows from its first step and its length. */
static struct {
	struct unit_slot slots[SLOT_LIMIT];
	uint64_t units[SLOT_LIMIT * 128];
} table;

static struct tracer {
	const struct made_up *program;
	struct cutting cutting;
	struct unit_rules rules;
	struct replayer replayer;
	size_t words_of_units;
	uint64_t heard[MODEL_EVENT_COUNT];
} tracer;

static uint64_t logs[2 * LOG_WORDS];

static void hear_steps(struct model *model, const uint64_t *entry, size_t step_count)
{
	static const enum model_event shared[] = { MODEL_TICKS, MODEL_LOADS, MODEL_STORES };

	for (size_t i = 0; i < COUNT_OF(shared); i++)
		tracer.heard[shared[i]] +=
			unit_share(entry_unit(model->options.slots, entry), shared[i], step_count);
}

static void hear(struct model *model, const struct moment *at, enum model_event event,
		 uint64_t amount)
{
	(void)model;
	assert_true(at->position < at->unit->step_count);
	tracer.heard[event] += amount;
}

#ifdef __x86_64__
static struct unit_slot *slot_of(const uint64_t *entry)
{
	return (void *)((uintptr_t)table.slots + *entry);
}

/* Paths of any length, whether or not their branches are settled. */
static const uint64_t *run_plainly(struct model *model, const uint64_t *entry)
{
	size_t limit = 1 + random_below(&tracer.cutting.seed, LEG_LIMIT), count = 0;
	struct leg legs[LEG_LIMIT];

	if (random_below(&tracer.cutting.seed, 3))
		return model_run_entry(model, entry);
	for (const uint64_t *at = entry; !count || (count < limit && legs[count - 1].next);
	     count++) {
		const struct unit *unit = entry_unit(table.slots, at);
		const struct unit_slot *next = slot_of(at += unit->word_count);
		bool may_end =
			next == slot_of(entry) || next->routine != tracer.replayer.plain_routine;

		legs[count] = (struct leg){ unit,
					    { .calls_listener = tracer.cutting.listens },
					    next,
					    random_below(&tracer.cutting.seed, 2) };
		if (next == &model->onward || (count + 1 == limit && !may_end))
			legs[count].next = NULL;
	}
	slot_of(entry)->routine = arch_write_routine(&tracer.replayer, legs, count);
	return entry;
}

static void start_routines(struct model_options *options)
{
	static uint8_t *area;

	if (!area)
		area = mmap(NULL, (size_t)2 * ROUTINE_AREA, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert_ptr_not_equal(area, MAP_FAILED);
	tracer.replayer =
		(struct replayer){ options, area, area + ROUTINE_AREA,
				   arch_can_extract_bits() && random_below(&tracer.cutting.seed, 2),
				   run_plainly };
	arch_start_replayer(&tracer.replayer);
	options->replay = tracer.replayer.replay;
	options->last_routine = tracer.replayer.last_routine;
}
#else
static void start_routines(struct model_options *options)
{
	(void)options;
}
#endif

static size_t unit_length(size_t first)
{
	size_t count = 1, limit = 1 + digest(first + tracer.cutting.longest_unit) %
					      tracer.cutting.longest_unit;

	while (count < limit && !tracer.program->steps[first + count - 1].flow)
		count++;
	return count;
}

/* Only the first `done` steps have run, and captured their words. Returns the entry's end. */
static uint64_t *write_entry(uint64_t *entry, const struct state *state, size_t count, size_t done)
{
	const struct operation *steps = &tracer.program->steps[state->index];
	struct unit_slot *slot = &table.slots[state->index * UNIT_STEP_LIMIT + count - 1];
	uint64_t pc = tracer.program->pcs[state->index];
	struct capture_list captures;
	struct unit_layout layout;

	unit_lay_out(&layout, &tracer.rules, steps, count, &captures);
	if (!slot->offset) {
		void *unit = table.units + tracer.words_of_units;

		tracer.words_of_units += unit_make(unit, &tracer.rules, &layout, pc, steps, count) /
						 sizeof(uint64_t) +
					 1;
		*slot = (struct unit_slot){ tracer.replayer.plain_routine, target_signature(pc),
					    (uint32_t)((char *)unit - (char *)table.slots) };
	}
	*entry++ = (uint64_t)((char *)slot - (char *)table.slots);
	for (const struct capture *each = captures.items; each < captures.items + captures.count;
	     each++)
		*entry++ =
			each->position < done
				? made_up_address(state + each->position + each->after, each->form)
				: random_next(&tracer.cutting.seed);
	return entry;
}

/* Returns the state after it. */
static const struct state *run_piece(struct model *model, const struct state *state)
{
	uint64_t *words = logs + history_next_piece(&model->history, logs, LOG_WORDS);
	const struct state *last = tracer.program->states + RUN_LENGTH;
	size_t entries = 1 + random_below(&tracer.cutting.seed, tracer.cutting.longest_piece),
	       left = 0;
	uint64_t *end = words;

	while (entries-- && !left && state < last) {
		size_t count = unit_length(state->index), done = MIN(count, (size_t)(last - state));

		if (tracer.cutting.interrupts && !entries)
			done = random_below(&tracer.cutting.seed, done + 1);
		end = write_entry(end, state, count, done);
		left = count - done;
		state += done;
	}
	model_run(model, words, (size_t)(end - words),
		  (struct piece_end){ tracer.program->pcs[state->index], left });
	return state;
}

static void start_tracer(const struct made_up *program, uint32_t version, unsigned parts,
			 struct cutting cutting)
{
	memset(table.slots, 0, sizeof(table.slots));
	tracer = (struct tracer){ program, cutting, { model_parameters(version), parts } };
}

struct history made_up_trace(const struct made_up *program, size_t longest_unit,
			     struct moment *moments, size_t count)
{
	uint64_t *end = logs;

	assert_in_range(count, 1, PIECE_LIMIT);
	start_tracer(program, MODEL_NEWEST_VERSION, model_parts_for(1 << MODEL_TICKS),
		     (struct cutting){ .longest_unit = longest_unit });
	for (size_t done = 0; done < count;) {
		size_t length = unit_length(program->states[done].index);
		const uint64_t *entry = end;

		end = write_entry(end, &program->states[done], length, length);
		for (size_t i = 0; i < length && done < count; i++)
			moments[done++] =
				(struct moment){ entry, entry_unit(table.slots, entry), i };
	}
	return (struct history){ table.slots, logs, .end_place = (uint64_t)(end - logs) };
}

void made_up_count(const struct made_up *program, struct model_setup setup, unsigned events,
		   struct cutting cutting, uint64_t counts[MODEL_EVENT_COUNT])
{
	struct model_listener listener = { hear_steps, events, hear };
	struct model_options options = { setup, model_parts_for(events), .slots = table.slots,
					 .listener = cutting.listens ? &listener : NULL };
	void *memory = calloc(1, model_size(&options));

	assert_non_null(memory);
	options.fresh_pages = calloc(1, sizeof(*options.fresh_pages));
	assert_non_null(options.fresh_pages);
	assert_in_range(cutting.longest_piece, 1, PIECE_LIMIT);
	start_tracer(program, setup.version, options.parts, cutting);
	if (cutting.has_routines)
		start_routines(&options);

	struct model *model = model_start(memory, &options);

	for (const struct state *state = program->states; state < program->states + RUN_LENGTH;)
		state = run_piece(model, state);
	for (enum model_event event = 0; event < MODEL_EVENT_COUNT; event++) {
		counts[event] = model_total(model, event);
		if (cutting.listens && (events >> event & 1))
			assert_int_equal(tracer.heard[event], counts[event]);
	}
	free(options.fresh_pages);
	free(memory);
}
