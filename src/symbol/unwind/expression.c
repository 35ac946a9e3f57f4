#include "symbol/unwind/expression.h"

#include <dwarf.h>

#include "base/cursor.h"

enum {
	DEPTH_LIMIT = 16
};

/* Like a cursor, it remembers a failure, to be checked once at the end. */
struct evaluation {
	uint64_t stack[DEPTH_LIMIT];
	size_t depth;
	bool failed;
};

bool frame_register(const struct unwind_frame *frame, uint64_t number, uint64_t *value)
{
	if (number >= REGISTER_LIMIT || !(frame->registers.known >> number & 1))
		return false;
	*value = frame->registers.values[number];
	return true;
}

bool frame_load(const struct unwind_frame *frame, uint64_t address, size_t size, uint64_t *value)
{
	struct cursor stack = cursor_over(frame->stack, frame->stack_size, false);

	cursor_bytes(&stack, address - frame->stack_address);
	*value = cursor_unsigned(&stack, size);
	return !stack.overrun;
}

static void push(struct evaluation *state, uint64_t value)
{
	if (state->depth < DEPTH_LIMIT)
		state->stack[state->depth++] = value;
	else
		state->failed = true;
}

static uint64_t peek(struct evaluation *state, uint64_t below_top)
{
	if (below_top < state->depth)
		return state->stack[state->depth - 1 - below_top];
	state->failed = true;
	return 0;
}

static uint64_t pop(struct evaluation *state)
{
	uint64_t value = peek(state, 0);

	state->depth -= state->depth > 0;
	return value;
}

static void push_register(struct evaluation *state, const struct unwind_frame *frame,
			  uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	state->failed |= !frame_register(frame, number, &value);
	push(state, value + offset);
}

static void dereference(struct evaluation *state, const struct unwind_frame *frame, uint64_t size)
{
	uint64_t value = 0;

	state->failed |= !size || size > 8 || !frame_load(frame, pop(state), size, &value);
	push(state, value);
}

static uint64_t combine(struct evaluation *state, uint8_t operation, uint64_t a, uint64_t b)
{
	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default: /* branches among them: an expression must not be able to loop */
		state->failed = true;
		return 0;
	}
}

static void apply(struct evaluation *state, const struct unwind_frame *frame, const Dwarf_Op *op)
{
	uint64_t top;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(state, frame->cfa);
	case DW_OP_plus_uconst:
		return push(state, pop(state) + op->number);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, frame, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
	case DW_OP_regx:
		return push_register(state, frame, op->number,
				     op->atom == DW_OP_bregx ? op->number2 : 0);
	case DW_OP_deref:
		return dereference(state, frame, 8);
	case DW_OP_deref_size:
		return dereference(state, frame, op->number);
	case DW_OP_dup:
	case DW_OP_over:
		return push(state, peek(state, op->atom == DW_OP_over));
	case DW_OP_drop:
		pop(state);
		return;
	case DW_OP_nop:
	case DW_OP_stack_value:
		return;
	default:
		top = pop(state);
		return push(state, combine(state, op->atom, pop(state), top));
	}
}

enum location expression_evaluate(struct expression expression, const struct unwind_frame *frame,
				  uint64_t *result)
{
	struct evaluation state;
	uint8_t last = 0;

	state.depth = 0;
	state.failed = false;
	for (size_t i = 0; i < expression.count; i++) {
		apply(&state, frame, &expression.operations[i]);
		last = expression.operations[i].atom;
	}
	*result = pop(&state);
	if (state.failed)
		return LOCATION_UNKNOWN;
	return last == DW_OP_stack_value || last == DW_OP_regx ? LOCATION_VALUE : LOCATION_ADDRESS;
}
