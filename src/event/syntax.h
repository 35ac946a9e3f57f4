/*
 * An event string as a tree. Parsing needs no machine.
 *
 *   list   = item {"," item}
 *   item   = event | [word] "{" event {"," event} "}" [":" modifiers]
 *   event  = head [":" modifiers] | head "/" [term {"," term}] "/" [[":"] modifiers]
 *   head   = word | word ":" word | "mem:" number ["/" number] [":" access]
 *   term   = word ["=" value]
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"

/* A piece of the string, with a copy of it. A piece that is not there has a NULL `text`. */
struct token {
	const char *text;
	size_t offset;
	size_t length;
};

struct term {
	struct token name;
	struct token value;
	bool is_number;
	uint64_t number; /* 1 for a term without a value */
};

typedef ARRAY(struct term) term_list;

enum head_kind {
	HEAD_WORD,       /* an event's name, or with terms perhaps a PMU's */
	HEAD_PAIR,       /* system:tracepoint, or type:config */
	HEAD_BREAKPOINT, /* `first` is the address and `second` the length */
};

struct event_syntax {
	struct token whole;
	enum head_kind kind;
	struct token first, second, access;
	bool has_terms;
	size_t first_term, term_count;
	struct token modifiers;
};

/* An event outside braces is a group of one. */
struct group_syntax {
	bool braces;
	struct token name;
	struct token modifiers;
};

/* One item of a list. */
struct syntax {
	const char *source;
	struct arena arena;
	struct group_syntax group;
	ARRAY(struct event_syntax) events;
	term_list terms;
};

typedef struct tally_error *item_visitor(void *context, const struct syntax *item);

/* Visits each item as it is parsed, so that a long list takes no more memory than a short one. */
MUST_CHECK struct tally_error *syntax_parse(const char *source, item_visitor *visit, void *context);

/* Only terms, as sysfs defines an event. The zeroed `tree` needs freeing even on failure. */
MUST_CHECK struct tally_error *syntax_parse_terms(const char *source, struct syntax *tree);

/* Points `error` at a token. */
RETURNS_ERROR struct tally_error *syntax_blame(const struct syntax *tree, const struct token *token,
					       struct tally_error *error);
void syntax_free(struct syntax *tree);
#define AUTO_SYNTAX CLEANUP(syntax_free)
