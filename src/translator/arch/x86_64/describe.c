/* Putting an instruction into the models' terms. */
#include "translator/arch/x86_64/decoder.h"
#include "translator/arch/x86_64/usage.h"

/* Nothing waits for %rsp, so the flags have its lane. */
enum {
	FLAGS_LANE = RSP,
	FIRST_VECTOR_LANE = REGISTER_COUNT,
	EVEX_BROADCASTS = 0x10,
	EVEX_LOW_REG = 0x10,
	EVEX_LOW_RM = 0x40,
	EVEX_LOW_VVVV = 0x08, /* or a gather's index */
};

static uint64_t lanes_of(uint64_t registers)
{
	return registers & ~(UINT64_C(1) << FLAGS_LANE);
}

static bool is_evex(const struct instruction *item)
{
	return encoding_of(item)->vex_at && item->bytes[encoding_of(item)->vex_at - 1] == EVEX;
}

static unsigned field_number(const struct instruction *item, enum field field)
{
	unsigned extension = extension_bits(item);

	switch (field) {
	case FIELD_REG:
		return (modrm_of(item) >> 3 & 7) + (extension & REX_R ? R8 : 0);
	case FIELD_RM:
		return (modrm_of(item) & 7) + (extension & REX_B ? R8 : 0);
	case FIELD_OPCODE:
		return (opcode_of(item) & 7) + (extension & REX_B ? R8 : 0);
	default:
		return encoding_of(item)->vvvv;
	}
}

/* What EVEX adds to the number of a vector register. */
static unsigned upper_bank(const struct instruction *item, enum field field)
{
	const uint8_t *fields = item->bytes + encoding_of(item)->vex_at;

	if (!is_evex(item))
		return 0;
	if (field == FIELD_VVVV)
		return fields[2] & EVEX_LOW_VVVV ? 0 : 16;
	return fields[0] & (field == FIELD_REG ? EVEX_LOW_REG : EVEX_LOW_RM) ? 0 : 16;
}

static unsigned lane_in(const struct instruction *item, enum field field, unsigned role)
{
	unsigned number = field_number(item, field);

	if (role & ROLE_VECTOR)
		return FIRST_VECTOR_LANE + number + upper_bank(item, field);
	return (role & ROLE_BYTE) && !encoding_of(item)->rex ? number % 4 : number;
}

static void add_registers(struct operation *to, const struct instruction *item,
			  const struct usage *usage)
{
	uint64_t read = 0, read_twice = 0, written = usage->writes;

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		unsigned role = usage->roles[field];

		if (!role)
			continue;

		uint64_t bit = UINT64_C(1) << lane_in(item, field, role);

		read_twice |= role & ROLE_READ ? read & bit : 0;
		read |= role & ROLE_READ ? bit : 0;
		written |= role & ROLE_WRITTEN ? bit : 0;
	}
	if (usage->traits & USAGE_CANCELS)
		read &= ~read_twice;
	to->reads = lanes_of(read | usage->reads) |
		    (usage->traits & USAGE_READS_FLAGS ? 1U << FLAGS_LANE : 0);
	to->writes =
		lanes_of(written) | (usage->traits & USAGE_WRITES_FLAGS ? 1U << FLAGS_LANE : 0);
	to->changes = (uint32_t)(written % (1U << REGISTER_COUNT));
}

static struct address_form form_on(const struct instruction *item, uint8_t base, bool has_segment)
{
	unsigned prefixes = encoding_of(item)->prefixes;

	return (struct address_form){ base, NO_ADDRESS_REGISTER, 0,
				      has_segment && (prefixes & HAS_FS),
				      has_segment && (prefixes & HAS_SHORT_ADDRESS) };
}

static uint8_t size_of(const struct instruction *item, const struct usage *usage)
{
	uint8_t fields = item->bytes[MAX(encoding_of(item)->modrm_at, 2) - 2];

	if (!is_evex(item))
		return usage->sizes[fields >> 2 & 1]; /* they are all the same without VEX */
	return fields & EVEX_BROADCASTS ? usage->element_size
					: usage->sizes[MIN(fields >> 5 & 3, LENGTH_COUNT - 1)];
}

static int64_t signed_at(const uint8_t *bytes, size_t size)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

/* EVEX counts a short displacement in units of the operand. */
static void read_modrm(struct memory_use *use, const struct instruction *item)
{
	const uint8_t *at = item->bytes + encoding_of(item)->modrm_at;
	unsigned mod = at[0] >> 6, base = at[0] & 7, extension = extension_bits(item);

	if (base == RM_SIB) {
		unsigned index = (*++at >> 3 & 7) + (extension & REX_X ? R8 : 0);

		if (index != SIB_NO_INDEX) {
			use->form.index = (uint8_t)index;
			use->form.shift = *at >> 6;
		}
		base = *at & 7;
	}
	if (mod != MOD_NO_DISPLACEMENT || base != SIB_NO_BASE)
		use->form.base = (uint8_t)(base + (extension & REX_B ? R8 : 0));
	if (mod == MOD_BYTE_DISPLACEMENT)
		use->displacement = signed_at(at + 1, 1) * (is_evex(item) ? use->size : 1);
	else if (mod == MOD_LONG_DISPLACEMENT || base == SIB_NO_BASE)
		use->displacement = signed_at(at + 1, sizeof(int32_t));
}

static struct memory_use fixed_use(struct memory_use use)
{
	if (use.form.is_narrow)
		use.displacement = (uint32_t)use.displacement;
	use.form.is_narrow = false;
	return use;
}

static struct memory_use named_use(const struct instruction *item, const struct usage *usage)
{
	const struct encoding *is = encoding_of(item);
	struct memory_use use = { 0, form_on(item, NO_ADDRESS_REGISTER, true), size_of(item, usage),
				  usage->kind };

	if (is->traits & TRAIT_ABSOLUTE)
		memcpy(&use.displacement, item->bytes + is->modrm_at,
		       item->step.length - is->modrm_at);
	else if (is->rip_relative)
		use.displacement = (int64_t)operand_address(item);
	else
		read_modrm(&use, item);
	if (use.form.base == NO_ADDRESS_REGISTER && use.form.index == NO_ADDRESS_REGISTER)
		return fixed_use(use);
	if (use.form.base == RSP && usage->stack_step > 0)
		use.displacement += usage->stack_step; /* a pop moves the stack first */
	if (use.form.is_narrow) {
		use.form.addend = (int32_t)use.displacement;
		use.displacement = 0;
	}
	return use;
}

/* Odd opcodes have wide indices. There are as many as fit the vector, of them or of the elements.
 */
static void take_indices(struct operation *to, struct memory_use *use,
			 const struct instruction *item)
{
	const uint8_t *modrm = item->bytes + encoding_of(item)->modrm_at;
	unsigned length =
		is_evex(item) ? MIN(modrm[-2] >> 5 & 3, LENGTH_COUNT - 1) : modrm[-2] >> 2 & 1;
	unsigned number = (modrm[1] >> 3 & 7) + (extension_bits(item) & REX_X ? 8 : 0) +
			  upper_bank(item, FIELD_VVVV);
	bool are_wide = opcode_of(item) & 1;

	to->addresses_with = UINT64_C(1) << (FIRST_VECTOR_LANE + number);
	to->indices =
		(struct index_vector){ (uint8_t)number,
				       (uint8_t)((16 << length) / MAX(use->size, are_wide ? 8 : 4)),
				       modrm[1] >> 6, are_wide };
	use->form.index = NO_ADDRESS_REGISTER;
	use->form.shift = 0;
	if (use->form.base == NO_ADDRESS_REGISTER) {
		use->displacement += use->form.addend;
		use->form = (struct address_form){ NO_ADDRESS_REGISTER, NO_ADDRESS_REGISTER, 0,
						   use->form.in_thread_data };
	}
}

static void take_bit(struct operation *to, struct memory_use *use, const struct instruction *item)
{
	use->picks_bit = true;
	use->bit_register = (uint8_t)field_number(item, FIELD_REG);
	to->addresses_with = lanes_of(1U << use->bit_register);
}

static uint64_t lanes_in(struct address_form form)
{
	return lanes_of((form.base == NO_ADDRESS_REGISTER ? 0 : 1U << form.base) |
			(form.index == NO_ADDRESS_REGISTER ? 0 : 1U << form.index));
}

/* The loads of an instruction come before its stores. */
static void add_use(struct operation *to, struct memory_use use)
{
	to->addresses_with |= lanes_in(use.form);
	to->uses[to->use_count++] = use;
	if (to->use_count == USE_LIMIT && !(to->uses[0].kind & USE_LOADS)) {
		to->uses[1] = to->uses[0];
		to->uses[0] = use;
	}
}

/* No prefix applies to the stack, and no segment to a string's destination. */
static struct memory_use implied_use(const struct instruction *item, const struct usage *usage,
				     struct implied_use implied)
{
	bool is_stack = implied.base == RSP || implied.base == RBP;
	struct memory_use use = { 0, form_on(item, implied.base, !is_stack), implied.size,
				  implied.kind };

	if (implied.base == RSP && (implied.kind & USE_STORES))
		use.displacement = -implied.size;
	if (implied.base == IN_REGISTER_FIELD)
		use.form.base = (uint8_t)field_number(item, FIELD_REG);
	if (implied.base == IN_REGISTER_FIELD ||
	    (implied.base == RDI && (usage->traits & USAGE_IS_STRING)))
		use.form.in_thread_data = false;
	if (implied.base == RBX) { /* xlat */
		use.form.index = RAX;
		use.form.has_byte_index = true;
	}
	return use;
}

static uint8_t flow_of(const struct instruction *item)
{
	uint8_t backward = item->target <= item->pc ? FLOW_BACKWARD : 0;

	switch (step_branch(item->step)) {
	case PERF_BR_COND:
		return FLOW_CONDITIONAL | backward;
	case PERF_BR_UNCOND:
		return backward;
	case PERF_BR_IND: /* one through a word beside the code is most likely to a library */
		return FLOW_COMPUTED | (encoding_of(item)->rip_relative ? 0 : FLOW_BACKWARD);
	case PERF_BR_CALL:
		return FLOW_CALLS;
	case PERF_BR_IND_CALL:
		return FLOW_COMPUTED | FLOW_CALLS;
	case PERF_BR_RET:
		return FLOW_RETURNS;
	default:
		return 0;
	}
}

static uint8_t class_with_prefixes(const struct instruction *item, const struct usage *usage)
{
	if (item->step.kind & STEP_ATOMIC)
		return CLASS_ATOMIC;
	if (item->step.kind & STEP_SYSCALL)
		return CLASS_SYSTEM_CALL;
	if ((usage->traits & USAGE_IS_STRING) &&
	    !(encoding_of(item)->prefixes & (HAS_REP | HAS_REPNE)))
		return CLASS_SEQUENCE;
	return usage->class;
}

/* What is a nop with %rax exchanges with %r8, as the next opcode does with %r9. */
static const struct usage *usage_of(const struct instruction *item)
{
	enum {
		NOP = 0x90
	};
	size_t number = opcode_number(item);

	if (number < LEGACY_OPCODE_COUNT &&
	    number % ((size_t)LEGACY_MAP_COUNT * BYTE_VALUES) == NOP &&
	    (encoding_of(item)->rex & REX_B) && !(encoding_of(item)->prefixes & HAS_REP))
		number++;
	return &usages[usage_rows[usage_row_numbers[number]][modrm_facts[modrm_of(item)].column]];
}

void arch_describe(const struct instruction *item, struct operation *to)
{
	const struct usage *usage = usage_of(item);

	*to = (struct operation){ .length = item->step.length,
				  .class = class_with_prefixes(item, usage),
				  .flow = flow_of(item),
				  .stepped = RSP,
				  .step = usage->stack_step,
				  .counter = RCX };
	add_registers(to, item, usage);
	if (usage->kind) {
		struct memory_use use = named_use(item, usage);

		if (usage->traits & USAGE_GATHERS)
			take_indices(to, &use, item);
		if (usage->traits & USAGE_PICKS_BIT)
			take_bit(to, &use, item);
		add_use(to, use);
	} else if (usage->traits & USAGE_COMPUTES) {
		to->reads |= lanes_in(named_use(item, usage).form);
	}
	for (size_t i = 0; i < USE_LIMIT && usage->implied[i].kind && to->use_count < USE_LIMIT;
	     i++)
		add_use(to, implied_use(item, usage, usage->implied[i]));
}
