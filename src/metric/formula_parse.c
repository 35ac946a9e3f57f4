/* From text to a formula. Each step leaves what it parsed as the formula's root. */
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "metric/formula.h"

#define SPACE " \t\r\n\v\f"
#define DIGITS "0123456789"
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.:@?"

enum {
	NESTING_LIMIT = 200
};

static const struct binary_operator {
	const char *symbol;
	enum formula_op op;
	unsigned binding;
} operators[] = {
	{ "|", OP_OR, 1 },       { "^", OP_XOR, 2 },       { "&", OP_AND, 3 },
	{ "<=", OP_AT_MOST, 4 }, { ">=", OP_AT_LEAST, 4 }, { "<", OP_LESS, 4 },
	{ ">", OP_GREATER, 4 },  { "+", OP_ADD, 5 },       { "-", OP_SUBTRACT, 5 },
	{ "*", OP_MULTIPLY, 6 }, { "/", OP_DIVIDE, 6 },    { "%", OP_REMAINDER, 6 },
};

static const struct function {
	const char *name;
	enum formula_op op;
} functions[] = {
	{ "min", OP_MIN },
	{ "max", OP_MAX },
	{ "d_ratio", OP_RATIO },
	{ "has_event", OP_HAS_EVENT },
	{ "source_count", OP_SOURCE_COUNT },
	{ "strcmp_cpuid_str", OP_MATCHES_CPUID },
};

struct parser {
	struct formula *formula;
	const char *source, *at;
	unsigned nesting;
};

static struct tally_error *parse_choice(struct parser *parser);

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, SPACE);
}

static size_t name_length(const char *text)
{
	size_t length = strspn(text, NAME_CHARACTERS);

	while (text[length] == '\\' && text[length + 1])
		length += 2 + strspn(text + length + 2, NAME_CHARACTERS);
	return length;
}

static struct tally_error *blame(const struct parser *parser, struct tally_error *error)
{
	return error_at(error, parser->source, (size_t)(parser->at - parser->source),
			MAX(name_length(parser->at), 1));
}

static struct tally_error *expected(const struct parser *parser, const char *what)
{
	int length = (int)MIN(MAX(name_length(parser->at), 1), 60);
	struct tally_error *error =
		*parser->at ? error_input("unexpected '%.*s' in the formula", length, parser->at)
			    : error_input("the formula ends too soon");

	return blame(parser, error_with_remedy(error, "expected %s", what));
}

static bool accept(struct parser *parser, char symbol)
{
	if (*parser->at != symbol)
		return false;
	advance(parser, 1);
	return true;
}

static bool is_at_word(const struct parser *parser, const char *word)
{
	return name_length(parser->at) == strlen(word) &&
	       !strncasecmp(parser->at, word, strlen(word));
}

static bool accept_word(struct parser *parser, const char *word)
{
	if (!is_at_word(parser, word))
		return false;
	advance(parser, strlen(word));
	return true;
}

static struct tally_error *add_operator(struct parser *parser, enum formula_op op, size_t first,
					size_t second, size_t third)
{
	return formula_add(parser->formula, (struct formula_node){ op, { first, second, third } });
}

static struct tally_error *parse_name(struct parser *parser, enum formula_op op)
{
	struct formula_node node = { op, .offset = (size_t)(parser->at - parser->source),
				     .length = name_length(parser->at) };
	AUTO_TEXT struct text name = { 0 };

	if (!node.length || is_at_word(parser, "if") || is_at_word(parser, "else"))
		return expected(parser, op == OP_NAME ? "a number, a name or '('" : "a name");
	for (size_t i = 0; i < node.length; i++) {
		if (parser->at[i] == '@')
			text_append_char(&name, '/');
		else
			text_append_char(&name, parser->at[parser->at[i] == '\\' ? ++i : i]);
	}
	TRY(text_check(&name));
	TRY(intern_add(&parser->formula->names, name.bytes, name.length, &node.name));
	advance(parser, node.length);
	return formula_add(parser->formula, node);
}

static struct tally_error *parse_arguments(struct parser *parser, enum formula_op op)
{
	if (!formula_operand_count(op))
		return parse_name(parser, op);
	TRY(parse_choice(parser));

	size_t first = parser->formula->root;

	if (!accept(parser, ','))
		return expected(parser, "',' and a second argument");
	TRY(parse_choice(parser));
	return add_operator(parser, op, first, parser->formula->root, 0);
}

static struct tally_error *parse_call(struct parser *parser)
{
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (!accept_word(parser, functions[i].name))
			continue;
		advance(parser, 1);
		TRY(parse_arguments(parser, functions[i].op));
		return accept(parser, ')') ? NULL : expected(parser, "')'");
	}
	return expected(parser, "min, max, d_ratio, has_event, source_count or strcmp_cpuid_str "
				"before '('");
}

static struct tally_error *parse_operand(struct parser *parser)
{
	struct formula_node number = { OP_NUMBER };
	const char *word_end = parser->at + name_length(parser->at), *end;

	if (accept(parser, '(')) {
		TRY(parse_choice(parser));
		return accept(parser, ')') ? NULL : expected(parser, "an operator or ')'");
	}
	if (accept(parser, '#'))
		return parse_name(parser, OP_LITERAL);
	/* A name may start with digits, as 9p:9p_client_req does. */
	if (strspn(parser->at, DIGITS ".") && parse_real(parser->at, &number.value.number, &end) &&
	    end >= word_end) {
		advance(parser, (size_t)(end - parser->at));
		return formula_add(parser->formula, number);
	}
	if (word_end > parser->at && word_end[strspn(word_end, SPACE)] == '(')
		return parse_call(parser);
	return parse_name(parser, OP_NAME);
}

static struct tally_error *parse_nested(struct parser *parser,
					struct tally_error *(*parse)(struct parser *))
{
	if (++parser->nesting > NESTING_LIMIT)
		return blame(parser, error_with_remedy(error_input("the formula nests deeper than "
								   "the limit of %d",
								   NESTING_LIMIT),
						       "make metrics of its parts"));
	TRY(parse(parser));
	parser->nesting--;
	return NULL;
}

static struct tally_error *parse_unary(struct parser *parser)
{
	enum formula_op op = *parser->at == '-' ? OP_NEGATE : OP_NOT;

	if (!accept(parser, '-') && !accept(parser, '!'))
		return parse_nested(parser, parse_operand);
	TRY(parse_nested(parser, parse_unary));
	return add_operator(parser, op, parser->formula->root, 0, 0);
}

static const struct binary_operator *operator_at(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (!strncmp(text, operators[i].symbol, strlen(operators[i].symbol)))
			return &operators[i];
	return NULL;
}

/* Takes the operators that bind tighter than `binding`. */
static struct tally_error *parse_binary(struct parser *parser, unsigned binding)
{
	const struct binary_operator *next;

	TRY(parse_unary(parser));
	while ((next = operator_at(parser->at)) && next->binding > binding) {
		size_t left = parser->formula->root;

		advance(parser, strlen(next->symbol));
		TRY(parse_binary(parser, next->binding));
		TRY(add_operator(parser, next->op, left, parser->formula->root, 0));
	}
	return NULL;
}

static struct tally_error *parse_choice(struct parser *parser)
{
	TRY(parse_binary(parser, 0));
	if (!accept_word(parser, "if"))
		return NULL;

	size_t chosen = parser->formula->root;

	TRY(parse_binary(parser, 0));

	size_t condition = parser->formula->root;

	if (!accept_word(parser, "else"))
		return expected(parser, "'else'");
	TRY(parse_nested(parser, parse_choice));
	return add_operator(parser, OP_IF, condition, chosen, parser->formula->root);
}

struct tally_error *formula_parse(const char *source, size_t start, struct formula *formula)
{
	struct parser parser = { formula, source, source + start };

	if (strnlen(source, FORMULA_TEXT_LIMIT + 1) > FORMULA_TEXT_LIMIT)
		return error_with_remedy(
			error_input("the formula is longer than the limit of %d bytes",
				    FORMULA_TEXT_LIMIT),
			"make metrics of its parts");
	advance(&parser, 0);
	TRY(parse_choice(&parser));
	return *parser.at ? expected(&parser, "an operator") : NULL;
}
