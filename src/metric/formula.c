/* Works a formula out. Whatever depends on a missing quantity is missing for the same reason. */
#include "metric/formula.h"

#include <math.h>

static struct quantity missing(const char *why)
{
	return (struct quantity){ .missing = why };
}

static struct quantity known(double number)
{
	/* Adding zero turns -0 into 0. */
	return isfinite(number) ? (struct quantity){ number + 0.0 }
				: missing("the result is out of range");
}

static struct quantity divide(double a, double b)
{
	return b == 0 ? missing("division by zero") : known(a / b);
}

static bool fits_integer(double number)
{
	return number > -0x1p63 && number < 0x1p63;
}

/* As in perf, of the whole parts. */
static struct quantity whole_remainder(double a, double b)
{
	if (!fits_integer(a) || !fits_integer(b))
		return missing("an operand of % is out of range");
	if (!(int64_t)b)
		return missing("division by zero");
	return known((double)((int64_t)a % (int64_t)b));
}

static struct quantity calculate(enum formula_op op, double a, double b)
{
	switch (op) {
	case OP_NEGATE:
		return known(-a);
	case OP_NOT:
		return known(a == 0);
	case OP_OR:
		return known(a != 0 || b != 0);
	case OP_XOR:
		return known((a != 0) != (b != 0));
	case OP_AND:
		return known(a != 0 && b != 0);
	case OP_LESS:
		return known(a < b);
	case OP_GREATER:
		return known(a > b);
	case OP_AT_MOST:
		return known(a <= b);
	case OP_AT_LEAST:
		return known(a >= b);
	case OP_ADD:
		return known(a + b);
	case OP_SUBTRACT:
		return known(a - b);
	case OP_MULTIPLY:
		return known(a * b);
	case OP_DIVIDE:
		return divide(a, b);
	case OP_REMAINDER:
		return whole_remainder(a, b);
	case OP_MIN:
		return known(MIN(a, b));
	case OP_MAX:
		return known(MAX(a, b));
	default:
		return b == 0 ? known(0) : divide(a, b);
	}
}

unsigned formula_operand_count(enum formula_op op)
{
	return (unsigned)(op >= OP_NEGATE) + (op >= OP_OR) + (op >= OP_IF);
}

struct quantity formula_apply(const struct formula *formula, const struct formula_node *node)
{
	const struct formula_node *nodes = formula->nodes.items;
	struct quantity a = nodes[node->operands[0]].value, b = { 0 };

	if (a.missing)
		return a;
	if (node->op == OP_IF)
		return nodes[node->operands[a.number != 0 ? 1 : 2]].value;
	if (formula_operand_count(node->op) == 2)
		b = nodes[node->operands[1]].value;
	return b.missing ? b : calculate(node->op, a.number, b.number);
}

struct quantity formula_evaluate(struct formula *formula, const struct quantity *inputs)
{
	array_for_each(node, &formula->nodes) {
		if (formula_operand_count(node->op))
			node->value = formula_apply(formula, node);
		else if (node->op == OP_HAS_EVENT)
			node->value = known(!inputs[node->name].missing);
		else if (node->op != OP_NUMBER)
			node->value = inputs[node->name];
	}
	return formula->nodes.items[formula->root].value;
}

struct tally_error *formula_add(struct formula *formula, struct formula_node node)
{
	formula->root = formula->nodes.count;
	return array_push(&formula->nodes, node);
}

void formula_free(struct formula *formula)
{
	array_free(&formula->nodes);
	intern_free(&formula->names);
}
