/*
 * perf's metric syntax, as a tree. From the loosest binding to the tightest:
 *
 *   A if B else C    |    ^    &    < > <= >=    + -    * / %    unary - and !
 *
 * An operand is a number, a name, a #literal, a function's result, or a formula in brackets.
 */
#pragma once

#include "base/intern.h"

enum {
	FORMULA_TEXT_LIMIT = 1 << 16,
	FORMULA_OPERANDS = 3,
};

enum formula_op {
	OP_NUMBER,
	/* These have a name. */
	OP_NAME,
	OP_LITERAL,
	OP_HAS_EVENT,
	OP_SOURCE_COUNT,
	OP_MATCHES_CPUID,
	/* One operand. */
	OP_NEGATE,
	OP_NOT,
	/* Two. */
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_MIN,
	OP_MAX,
	OP_RATIO,
	/* Three: the condition, then the two choices. */
	OP_IF,
};

struct quantity {
	double number;
	const char *missing; /* why there is no number, or NULL */
};

struct formula_node {
	enum formula_op op;
	size_t operands[FORMULA_OPERANDS]; /* earlier nodes */
	size_t name;                       /* its number in formula.names */
	size_t offset, length;             /* of the name in the source */
	struct quantity value;             /* a number's; for the others, the last one worked out */
};

/* All zeroes is empty. */
struct formula {
	ARRAY(struct formula_node) nodes;
	struct intern names; /* without backslashes, and with / for @ */
	size_t root;
};

/* Parses `source` from `start` on. The formula needs freeing even on failure. */
MUST_CHECK struct tally_error *formula_parse(const char *source, size_t start,
					     struct formula *formula);

/* Appends a node, which becomes the root. */
MUST_CHECK struct tally_error *formula_add(struct formula *formula, struct formula_node node);

unsigned formula_operand_count(enum formula_op op);

/* An operator's result, from the values that its operands have now. */
struct quantity formula_apply(const struct formula *formula, const struct formula_node *node);

/* `inputs` has a quantity for each name. has_event() says whether that one is there. */
struct quantity formula_evaluate(struct formula *formula, const struct quantity *inputs);

void formula_free(struct formula *formula);
#define AUTO_FORMULA CLEANUP(formula_free)
