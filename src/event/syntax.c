#include "event/syntax.h"

#include <string.h>

#include "base/number.h"
#include "event/generic.h"
#include "event/modifier.h"

#define SPACE " \t\r\n\v\f"
#define DIGITS "0123456789"
#define WORD_ENDS SPACE ",/:{}='\""
#define VALUE_ENDS SPACE ",/{}='\""

struct event_parser {
	struct syntax *tree;
	const char *at;
	const char *consumed; /* the end of the last token, before any space */
};

static void advance(struct event_parser *parser, size_t length)
{
	parser->consumed = parser->at + length;
	parser->at = parser->consumed + strspn(parser->consumed, SPACE);
}

static bool accept(struct event_parser *parser, char symbol)
{
	if (*parser->at != symbol)
		return false;
	advance(parser, 1);
	return true;
}

static struct tally_error *expected(const struct event_parser *parser, const char *what)
{
	size_t length = strcspn(parser->at, WORD_ENDS);
	struct token found = { NULL, (size_t)(parser->at - parser->tree->source), MAX(length, 1) };

	if (!*parser->at)
		return syntax_blame(parser->tree, &found,
				    error_with_remedy(error_input("the event string ends too soon"),
						      "expected %s", what));
	return syntax_blame(parser->tree, &found,
			    error_with_remedy(error_input("unexpected '%.*s' in the event string",
							  (int)MIN(found.length, 60), parser->at),
					      "expected %s", what));
}

static struct tally_error *make_token(struct event_parser *parser, const char *start, size_t length,
				      struct token *token)
{
	*token = (struct token){
		.text = arena_strndup(&parser->tree->arena, start, length),
		.offset = (size_t)(start - parser->tree->source),
		.length = length,
	};
	return token->text ? NULL : error_no_memory();
}

/* Takes what comes before any of `ends`. With a NULL `what` that may be nothing. */
static struct tally_error *take(struct event_parser *parser, const char *ends, const char *what,
				struct token *token)
{
	size_t length = strcspn(parser->at, ends);

	if (!length)
		return what ? expected(parser, what) : NULL;
	TRY(make_token(parser, parser->at, length, token));
	advance(parser, length);
	return NULL;
}

static struct tally_error *take_quoted(struct event_parser *parser, struct token *token)
{
	const char *close = strchr(parser->at + 1, *parser->at);

	if (!close || close == parser->at + 1)
		return expected(parser, "a name and a closing quote");
	TRY(make_token(parser, parser->at + 1, (size_t)(close - parser->at - 1), token));
	advance(parser, token->length + 2);
	return NULL;
}

static struct tally_error *take_word(struct event_parser *parser, const char *ends,
				     const char *what, struct token *token)
{
	if (*parser->at == '\'' || *parser->at == '"')
		return take_quoted(parser, token);
	return take(parser, ends, what, token);
}

static struct tally_error *parse_term(struct event_parser *parser)
{
	struct term term = { .number = 1 };

	TRY(take_word(parser, VALUE_ENDS, "a term such as event=0x3c", &term.name));
	if (accept(parser, '=')) {
		const char *start = parser->at;

		TRY(take_word(parser, VALUE_ENDS, "a value", &term.value));
		term.is_number = parse_unsigned(start, term.value.length, &term.number);
	}
	return array_push(&parser->tree->terms, term);
}

static struct tally_error *parse_term_list(struct event_parser *parser)
{
	do
		TRY(parse_term(parser));
	while (accept(parser, ','));
	return NULL;
}

/* perf takes a colon after the terms of anything but a PMU or a named event. */
static bool takes_colon_after_terms(const struct event_syntax *event)
{
	struct generic_event generic;
	uint64_t code;

	if (event->kind != HEAD_WORD || parse_raw_code(event->first.text, false, &code))
		return true;
	return generic_find(event->first.text, ANY_CASE, &generic) &&
	       generic.type == PERF_TYPE_HW_CACHE;
}

/* What follows the opening slash. */
static struct tally_error *parse_terms(struct event_parser *parser, struct event_syntax *event)
{
	event->has_terms = true;
	event->first_term = parser->tree->terms.count;
	if (*parser->at != '/')
		TRY(parse_term_list(parser));
	event->term_count = parser->tree->terms.count - event->first_term;
	if (!accept(parser, '/'))
		return expected(parser, "',' or a closing '/'");
	if (*parser->at == ':' && !(takes_colon_after_terms(event) && accept(parser, ':')))
		return expected(parser, "modifiers straight after the '/', without a ':'");
	return take(parser, WORD_ENDS, NULL, &event->modifiers);
}

/* Whether `symbol` comes next, followed by one of `starts`. */
static bool next_is(const struct event_parser *parser, char symbol, const char *starts)
{
	if (*parser->at != symbol)
		return false;

	char next = parser->at[1 + strspn(parser->at + 1, SPACE)];

	return next && strchr(starts, next);
}

static struct tally_error *parse_breakpoint(struct event_parser *parser, struct event_syntax *event)
{
	event->kind = HEAD_BREAKPOINT;
	TRY(take(parser, WORD_ENDS, "an address", &event->first));
	if (next_is(parser, '/', DIGITS) && accept(parser, '/'))
		TRY(take(parser, WORD_ENDS, NULL, &event->second));
	if (next_is(parser, ':', "rwxRX") && accept(parser, ':'))
		TRY(take(parser, WORD_ENDS, NULL, &event->access));
	return NULL;
}

/* Whether the colon that comes next starts modifiers, and not a tracepoint's name. */
static bool modifiers_follow(const struct event_parser *parser, const struct event_syntax *event)
{
	const char *tail = parser->at + 1 + strspn(parser->at + 1, SPACE);
	struct generic_event generic;

	return modifiers_look_valid(tail, strcspn(tail, WORD_ENDS)) ||
	       generic_find(event->first.text, EXACT_CASE, &generic);
}

static struct tally_error *parse_head(struct event_parser *parser, struct event_syntax *event)
{
	TRY(take_word(parser, WORD_ENDS, "an event", &event->first));
	if (*parser->at != ':')
		return NULL;
	if (!strcasecmp(event->first.text, "mem") && accept(parser, ':'))
		return parse_breakpoint(parser, event);
	if (modifiers_follow(parser, event))
		return NULL;
	advance(parser, 1);
	event->kind = HEAD_PAIR;
	return take(parser, WORD_ENDS, "a tracepoint's name", &event->second);
}

static struct tally_error *parse_event(struct event_parser *parser)
{
	struct event_syntax event = { .kind = HEAD_WORD };
	const char *start = parser->at;

	if (parser->tree->events.count == EVENT_LIMIT)
		return events_too_many();
	TRY(parse_head(parser, &event));
	if (accept(parser, '/'))
		TRY(parse_terms(parser, &event));
	else if (accept(parser, ':'))
		TRY(take(parser, WORD_ENDS, NULL, &event.modifiers));
	TRY(make_token(parser, start, (size_t)(parser->consumed - start), &event.whole));
	return array_push(&parser->tree->events, event);
}

static bool group_follows(const struct event_parser *parser)
{
	const char *after_name = parser->at + strcspn(parser->at, WORD_ENDS);

	return after_name[strspn(after_name, SPACE)] == '{';
}

static struct tally_error *parse_braces(struct event_parser *parser, struct group_syntax *group)
{
	group->braces = true;
	TRY(take(parser, WORD_ENDS, NULL, &group->name));
	advance(parser, 1);
	do {
		if (group_follows(parser))
			return expected(parser, "an event: groups do not nest");
		TRY(parse_event(parser));
	} while (accept(parser, ','));
	if (!accept(parser, '}'))
		return expected(parser, "',' or a closing '}'");
	return accept(parser, ':') ? take(parser, WORD_ENDS, "modifiers", &group->modifiers) : NULL;
}

static struct tally_error *parse_item(struct event_parser *parser)
{
	struct syntax *tree = parser->tree;

	arena_free(&tree->arena);
	tree->events.count = tree->terms.count = 0;
	tree->group = (struct group_syntax){ 0 };
	TRY(group_follows(parser) ? parse_braces(parser, &tree->group) : parse_event(parser));
	return *parser->at && *parser->at != ',' ? expected(parser, "',' or the end") : NULL;
}

static struct event_parser start_parser(const char *source, struct syntax *tree)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct event_parser parser = { tree, source };

	/* Long lists are kept in files, and arrive through "$(cat FILE)". */
	tree->source = source;
	advance(&parser, strncmp(source, byte_order_mark, 3) ? 0 : 3);
	return parser;
}

struct tally_error *syntax_parse(const char *source, item_visitor *visit, void *context)
{
	AUTO_SYNTAX struct syntax item = { 0 };

	if (strnlen(source, EVENT_TEXT_LIMIT + 1) > EVENT_TEXT_LIMIT)
		return error_with_remedy(
			error_input("the event string is longer than the limit of %d bytes",
				    EVENT_TEXT_LIMIT),
			"use patterns such as sched:*, or several strings");

	struct event_parser parser = start_parser(source, &item);

	do {
		TRY(parse_item(&parser));
		TRY(visit(context, &item));
	} while (accept(&parser, ','));
	return NULL;
}

struct tally_error *syntax_parse_terms(const char *source, struct syntax *tree)
{
	struct event_parser parser = start_parser(source, tree);

	if (*parser.at)
		TRY(parse_term_list(&parser));
	return *parser.at ? expected(&parser, "',' or the end") : NULL;
}

struct tally_error *syntax_blame(const struct syntax *tree, const struct token *token,
				 struct tally_error *error)
{
	return error_at(error, tree->source, token->offset, token->length);
}

void syntax_free(struct syntax *tree)
{
	arena_free(&tree->arena);
	array_free(&tree->events);
	array_free(&tree->terms);
}
