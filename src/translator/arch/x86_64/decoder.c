/* Finding an instruction's opcode, and so its facts. The usual kinds need no branch. */
#include "translator/arch/x86_64/decoder.h"

#include "translator/core/system.h"

enum {
	ESCAPE = 0x0f,
	ESCAPE_38 = 0x38,
	XOP = 0x8f,
	MOD_AND_RM = 0xc7,
	MEANING_PREFIXES = HAS_SHORT_OPERAND | HAS_REPNE | HAS_REP,
};

_Static_assert(sizeof(struct encoding) <= sizeof(((struct instruction *)0)->detail), "it fits");

static struct opcode_facts refused(enum variant variant)
{
	return (struct opcode_facts){ .form = FORM_REFUSED, .variant = variant & 31U };
}

static struct opcode_facts facts_in(unsigned row, uint8_t modrm)
{
	return opcode_facts[opcode_rows[row][modrm_facts[modrm].column]];
}

/* Of two that contradict each other, the later holds. */
static unsigned with_prefix(unsigned prefixes, uint8_t byte)
{
	switch (byte) {
	case 0x64:
		return (prefixes & ~HAS_GS) | HAS_FS;
	case 0x65:
		return (prefixes & ~HAS_FS) | HAS_GS;
	case 0x66:
		return prefixes | HAS_SHORT_OPERAND;
	case 0x67:
		return prefixes | HAS_SHORT_ADDRESS;
	case 0xf0:
		return prefixes | HAS_LOCK;
	case 0xf2:
		return (prefixes & ~HAS_REP) | HAS_REPNE;
	case 0xf3:
		return (prefixes & ~HAS_REPNE) | HAS_REP;
	default:
		return prefixes;
	}
}

/* `at` is the first byte of VEX, XOP or EVEX. */
static struct opcode_facts find_vector_facts(const uint8_t *bytes, size_t at, struct encoding *is,
					     size_t *number)
{
	uint8_t first = bytes[at], fields = bytes[at + (first == VEX2 ? 1 : 2)];
	enum vector_encoding encoding = first == EVEX  ? ENCODING_EVEX
					: first == XOP ? ENCODING_XOP
						       : ENCODING_VEX;
	unsigned map = first == VEX2 ? 1 : bytes[at + 1] & (first == EVEX ? 15 : 31);
	unsigned meaning = (fields & 3U) << 1 | (first != VEX2 && fields >> 7);

	map -= first == XOP ? FIRST_XOP_MAP : 0;
	is->modrm_at = (uint8_t)(at + (first == VEX2 ? 3 : first == EVEX ? 5 : 4));
	is->vex_at = first == VEX2 ? 0 : (uint8_t)(at + 1);
	is->vvvv = ~fields >> 3 & 15;
	if (is->rex || (is->prefixes & MEANING_PREFIXES))
		return refused(VARIANT_INVALID);
	if (map >= VECTOR_MAP_COUNT || (first == EVEX && !(fields & 4)))
		return refused(VARIANT_UNSUPPORTED);

	const uint16_t *row = &vector_rows[encoding][map][meaning][bytes[is->modrm_at - 1]];

	*number = LEGACY_OPCODE_COUNT +
		  (size_t)((const char *)row - (const char *)vector_rows) / sizeof(*row);
	return facts_in(*row, bytes[is->modrm_at]);
}

static void apply_prefixes(struct opcode_facts *facts, unsigned prefixes)
{
	bool can_lock = (facts->kind & ~STEP_ATOMIC) == (STEP_LOADS | STEP_STORES);

	if (prefixes & HAS_LOCK)
		facts->kind |= STEP_ATOMIC;
	if ((prefixes & HAS_SHORT_ADDRESS) && (facts->traits & TRAIT_ABSOLUTE))
		facts->tail = sizeof(uint32_t);
	if ((prefixes & HAS_LOCK) && !can_lock) {
		facts->form = FORM_REFUSED;
		facts->variant = VARIANT_INVALID;
	} else if ((prefixes & HAS_GS) && (facts->traits & TRAIT_TAKES_SEGMENT)) {
		facts->form = FORM_REFUSED;
		facts->variant = VARIANT_USES_GS;
	}
}

/* `number` is for opcode_number(). */
static struct opcode_facts find_any_facts(const uint8_t *bytes, struct encoding *is, size_t *number)
{
	size_t at = 0;

	*is = (struct encoding){ 0 };
	for (; legacy_rows[0][0][bytes[at]] == ROW_IS_ESCAPE || bytes[at] == XOP; at++) {
		uint8_t byte = bytes[at];

		if (byte == ESCAPE || (byte == XOP && (bytes[at + 1] & 31) < FIRST_XOP_MAP))
			break;
		if (byte == VEX2 || byte == VEX3 || byte == EVEX || byte == XOP)
			return find_vector_facts(bytes, at, is, number);
		if (at == INSTRUCTION_LIMIT)
			break;
		is->prefixes = (uint8_t)with_prefix(is->prefixes, byte);
		is->rex = (byte & 0xf0) == REX ? byte : 0;
		is->rex_at = (uint8_t)at;
	}

	unsigned meaning = (is->prefixes & MEANING_PREFIXES) << 1 | !!(is->rex & REX_W);
	unsigned map = bytes[at] == ESCAPE;

	at += map;
	if (map && legacy_rows[0][map][bytes[at]] == ROW_IS_ESCAPE)
		map = bytes[at++] == ESCAPE_38 ? 2 : 3;
	is->modrm_at = (uint8_t)(at + 1);
	*number = (meaning * LEGACY_MAP_COUNT + map) * BYTE_VALUES + bytes[at];
	return facts_in(legacy_rows[meaning][map][bytes[at]], bytes[at + 1]);
}

size_t opcode_number(const struct instruction *item)
{
	struct encoding is;
	size_t number = 0;

	find_any_facts(item->bytes, &is, &number);
	return number;
}

__attribute__((noinline)) static struct opcode_facts find_prefixed_facts(const uint8_t *bytes,
									 struct encoding *is)
{
	size_t number;
	struct opcode_facts facts = find_any_facts(bytes, is, &number);

	apply_prefixes(&facts, is->prefixes);
	return facts;
}

/* Most instructions have at most a REX byte and 0F before their opcode. */
static inline struct opcode_facts find_facts(const uint8_t *bytes, struct encoding *is)
{
	unsigned has_rex = (bytes[0] & 0xf0) == REX, rex = bytes[0] & -has_rex;
	unsigned map = bytes[has_rex] == ESCAPE, at = has_rex + map;
	unsigned row = legacy_rows[rex >> 3 & 1][map][bytes[at]];

	if (__builtin_expect((row == ROW_IS_ESCAPE) | (bytes[has_rex] == XOP), 0))
		return find_prefixed_facts(bytes, is);
	*is = (struct encoding){ .rex = (uint8_t)rex, .modrm_at = (uint8_t)(at + 1) };
	return facts_in(row, bytes[at + 1]);
}

/* A distance, which ends a direct branch, or any other tail of a branch, which does no harm. */
static uint64_t direct_target(const struct instruction *item, size_t tail)
{
	const uint8_t *end = item->bytes + item->step.length;
	int32_t distance = (int8_t)end[-1]; /* NOLINT(bugprone-signed-char-misuse): it is signed */

	if (tail == sizeof(distance))
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return item->pc + item->step.length + (uint64_t)(int64_t)distance;
}

static void finish_last(struct instruction *item, size_t tail)
{
	item->target = direct_target(item, tail);
	if (item->variant != VARIANT_INTERRUPT)
		return;
	if (item->bytes[item->step.length - 1] == LEGACY_SYSCALL_VECTOR) {
		item->step.kind |= STEP_SYSCALL;
	} else {
		item->form = FORM_TRAP;
		item->variant = VARIANT_NONE;
	}
}

size_t arch_decode(struct instruction *to, size_t limit, uint64_t pc, const uint8_t *bytes,
		   size_t size)
{
	for (struct instruction *item = to; item < to + limit; item++) {
		struct encoding *is = (void *)item->detail;
		struct opcode_facts facts = find_facts(bytes, is);
		const uint8_t *modrm = bytes + is->modrm_at;
		unsigned has_modrm = facts.traits & TRAIT_MODRM, shape = modrm[0] & MOD_AND_RM;
		unsigned baseless = (shape == RM_SIB) & ((modrm[1] & 7) == SIB_NO_BASE);
		size_t length = is->modrm_at + facts.tail +
				((modrm_facts[modrm[0]].size + 4 * baseless) & -has_modrm);

		if (length > INSTRUCTION_LIMIT) {
			length = INSTRUCTION_LIMIT;
			facts = refused(VARIANT_TOO_LONG);
		}
		if (length > size)
			return (size_t)(item - to);
		is->traits = facts.traits;
		is->rip_relative = has_modrm & (shape == RM_RIP);
		item->pc = pc;
		item->bytes = bytes;
		item->step = (struct step){ (uint8_t)length, facts.kind };
		item->form = facts.form;
		item->variant = facts.variant;
		if ((facts.kind & STEP_BRANCH) | facts.form) {
			finish_last(item, facts.tail);
			return (size_t)(item - to) + 1;
		}
		pc += length;
		bytes += length;
		size -= length;
	}
	return limit;
}

uint64_t arch_target_slot(const struct instruction *branch)
{
	const struct encoding *is = encoding_of(branch);

	return is->rip_relative && !(is->prefixes & HAS_FS) ? operand_address(branch) : 0;
}

struct refusal arch_refusal(const struct instruction *item)
{
	switch (item->variant) {
	case VARIANT_USES_GS:
		return (struct refusal){ .obstacle = OBSTACLE_USES_GS };
	case VARIANT_INVALID:
		return (struct refusal){ .fault = { SIGILL, ILL_ILLOPN, item->pc } };
	case VARIANT_TOO_LONG:
		return (struct refusal){ .fault = PROTECTION_FAULT };
	default:
		return (struct refusal){ .obstacle = OBSTACLE_INSTRUCTION };
	}
}

/* None with a ModRM byte uses these three without naming them, and none names more than two. */
enum reg unused_register(const struct instruction *item)
{
	unsigned named = 1U << (modrm_of(item) >> 3 & 7) | 1U << (encoding_of(item)->vvvv & 7);

	return !(named >> RSI & 1) ? RSI : !(named >> RDI & 1) ? RDI : RBP;
}

/* %rsp and %rbp are left alone, for whatever walks the stack from a signal. */
enum reg overwritten_register(const struct instruction *item)
{
	const struct encoding *is = encoding_of(item);
	unsigned field = is->traits & TRAIT_OVERWRITES, modrm = modrm_of(item);
	enum reg reg = (modrm >> 3 & 7) + (is->rex & REX_R ? R8 : 0);
	enum reg rm = (modrm & 7) + (is->rex & REX_B ? R8 : 0);
	enum reg target = field == OVERWRITES_REG ? reg : rm;

	if (field == OVERWRITES_IN_OPCODE) {
		target = (opcode_of(item) & 7) + (is->rex & REX_B ? R8 : 0);
	} else {
		bool is_memory = modrm >> 6 != MOD_REGISTER;
		bool may_be_high_byte = !is->rex && !is_memory && rm == reg + 4;

		if (!field || reg == rm || may_be_high_byte || (is_memory && (rm & 7) == RM_SIB))
			return NO_REGISTER;
	}
	return target == RSP || target == RBP ? NO_REGISTER : target;
}
