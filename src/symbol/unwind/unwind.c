#include "symbol/unwind/unwind.h"

#include "base/cursor.h"
#include "symbol/image.h"
#include "symbol/unwind/frame_rules.h"

enum {
	NO_REGISTER = UINT8_MAX
};

/* Registers go by DWARF's numbers, except where a name says that they are perf's. */
struct architecture {
	const uint8_t *from_perf; /* NULL if the two agree */
	size_t perf_count;
	unsigned perf_pc;
	unsigned sp;
	unsigned fp;
	unsigned link;         /* NO_REGISTER if a call pushes its return address */
	uint64_t address_mask; /* takes off a return address's signature */
};

/* ax bx cx dx si di bp sp ip, then flags and six segments, then r8 to r15 */
static const uint8_t x86_64_from_perf[] = {
	0, 3, 2, 1, 4, 5, 6, 7, 16, [9 ... 15] = NO_REGISTER, 8, 9, 10, 11, 12, 13, 14, 15,
};

static const struct architecture architectures[] = {
	[UNWIND_X86_64] = { .from_perf = x86_64_from_perf,
			    .perf_count = COUNT_OF(x86_64_from_perf),
			    .perf_pc = 8,
			    .sp = 7,
			    .fp = 6,
			    .link = NO_REGISTER,
			    .address_mask = UINT64_MAX },
	[UNWIND_ARM64] = { .perf_count = 33,
			   .perf_pc = 32,
			   .sp = 31,
			   .fp = 29,
			   .link = 30,
			   .address_mask = (UINT64_C(1) << 48) - 1 },
};

struct walk {
	const struct architecture *architecture;
	struct unwind_frame frame;
	uint64_t pc;      /* 0 once the walk is over */
	uint64_t floor;   /* the highest stack address reached, which a caller cannot be under */
	bool was_stopped; /* at `pc`, by the sample or a signal, rather than in a call */
};

bool unwind_machine_named(const char *name, enum unwind_machine *machine)
{
	bool is_arm64 = !strcmp(name, "aarch64") || !strcmp(name, "arm64");

	*machine = is_arm64 ? UNWIND_ARM64 : UNWIND_X86_64;
	return is_arm64 || !strcmp(name, "x86_64");
}

static void set_register(struct registers *registers, unsigned number, uint64_t value)
{
	if (number >= REGISTER_LIMIT)
		return;
	registers->values[number] = value;
	registers->known |= 1U << number;
}

static void start_walk(struct walk *walk, const struct unwind_sample *sample)
{
	const struct architecture *architecture = &architectures[sample->machine];
	size_t size = sizeof(uint64_t) * (size_t)__builtin_popcountll(sample->register_mask);
	struct cursor values = cursor_over(sample->registers, size, false);

	*walk = (struct walk){ .architecture = architecture, .was_stopped = true };
	for (unsigned i = 0; i < architecture->perf_count; i++) {
		if (!(sample->register_mask >> i & 1))
			continue;

		uint64_t value = cursor_u64(&values);

		if (i == architecture->perf_pc)
			walk->pc = value;
		set_register(&walk->frame.registers,
			     architecture->from_perf ? architecture->from_perf[i] : i, value);
	}
	if (frame_register(&walk->frame, architecture->sp, &walk->frame.stack_address)) {
		walk->frame.stack = sample->stack;
		walk->frame.stack_size = sample->stack_size;
	}
	walk->floor = walk->frame.stack_address;
}

static void restore(const struct unwind_frame *frame, const struct register_rule *rule,
		    struct registers *caller)
{
	uint64_t value;
	enum location location = expression_evaluate(rule->saved, frame, &value);

	/* An epilogue has popped it, so the register is right already. Compilers do not say so. */
	if (location == LOCATION_ADDRESS && value < frame->stack_address)
		return;
	if (location == LOCATION_VALUE ||
	    (location == LOCATION_ADDRESS && frame_load(frame, value, sizeof(value), &value)))
		set_register(caller, rule->number, value);
	else
		caller->known &= ~(1U << rule->number);
}

/* False, with nothing changed, if the rules need a register that has been lost. */
static bool step_by_rules(struct walk *walk, const struct frame_rules *rules)
{
	struct unwind_frame *frame = &walk->frame;
	struct registers caller = frame->registers;

	if (expression_evaluate(rules->cfa, frame, &frame->cfa) == LOCATION_UNKNOWN)
		return false;
	set_register(&caller, walk->architecture->sp, frame->cfa);
	for (size_t i = 0; i < rules->count; i++)
		restore(frame, &rules->registers[i], &caller);
	frame->registers = caller;

	/* Only a function that has made no call can do without a frame. */
	bool advanced =
		frame->cfa > walk->floor || (walk->was_stopped && frame->cfa == walk->floor);

	if (!(advanced || rules->is_signal_frame) ||
	    !frame_register(frame, rules->return_register, &walk->pc))
		walk->pc = 0;
	walk->floor = frame->cfa;
	return true;
}

/* A PLT entry has no frame: the return address is where the call left it. */
static void step_out_of_stub(struct walk *walk)
{
	const struct architecture *architecture = walk->architecture;

	if (frame_register(&walk->frame, architecture->link, &walk->pc))
		return;
	if (!frame_load(&walk->frame, walk->floor, sizeof(walk->pc), &walk->pc))
		walk->pc = 0;
	walk->floor += sizeof(walk->pc);
	set_register(&walk->frame.registers, architecture->sp, walk->floor);
}

/* For code without rules, such as a JIT compiler's. */
static void step_by_frame_pointer(struct walk *walk)
{
	const struct architecture *architecture = walk->architecture;
	struct unwind_frame *frame = &walk->frame;
	uint64_t record, next;

	if (!frame_register(frame, architecture->fp, &record) || record < walk->floor ||
	    !frame_load(frame, record, sizeof(next), &next) ||
	    !frame_load(frame, record + sizeof(next), sizeof(walk->pc), &walk->pc)) {
		walk->pc = 0;
		return;
	}
	walk->floor = record + 2 * sizeof(next);
	frame->registers.known = 0;
	set_register(&frame->registers, architecture->fp, next);
	/* With a link register the record can lie anywhere in its frame, so sp stays unknown. */
	if (architecture->link == NO_REGISTER)
		set_register(&frame->registers, architecture->sp, walk->floor);
}

static struct tally_error *step(struct walk *walk, struct image *image, uint64_t position,
				const struct frame_rules *rules)
{
	struct table_entry *stub = NULL;

	if (image && !rules && walk->was_stopped)
		TRY(image_stub_at(image, position, &stub));
	if (stub)
		step_out_of_stub(walk);
	else if (rules && rules->is_outermost)
		walk->pc = 0;
	else if (!rules || !step_by_rules(walk, rules))
		step_by_frame_pointer(walk);
	walk->pc &= walk->architecture->address_mask;
	walk->was_stopped = rules && rules->is_signal_frame;
	return NULL;
}

struct tally_error *unwind_stack(const struct unwind_sample *sample, uint64_t *chain, size_t limit,
				 size_t *count)
{
	struct walk walk;

	start_walk(&walk, sample);
	for (*count = 0; walk.pc && *count < limit;) {
		uint64_t address = walk.pc - !walk.was_stopped, position = 0;
		struct image *image = sample->locate(sample->context, address, &position);
		const struct frame_rules *rules = NULL;

		/* A caller in no map is a wrong guess at the frame before it. */
		if (!image && *count)
			break;
		if (image)
			TRY(image_frame_rules(image, position, &rules));
		/* A handler returns to the start of a trampoline, which made no call. */
		chain[(*count)++] = rules && rules->is_signal_frame ? walk.pc : address;
		TRY(step(&walk, image, position, rules));
	}
	return NULL;
}
