/* Events of the form A:B, which are type:config or tracepoints. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "event/modifier.h"
#include "event/resolve.h"
#include "event/suggest.h"
#include "machine/tracepoint.h"

static bool is_pattern(const struct event_syntax *syntax)
{
	return strpbrk(syntax->first.text, "*?[") || strpbrk(syntax->second.text, "*?[");
}

static struct tally_error *add_tracepoint(const struct written *written, const char *system,
					  const char *name)
{
	struct tally_events *list = written->list;
	struct tally_event event =
		written_blank(written, machine_pmu_by_type(list->machine, PERF_TYPE_TRACEPOINT));
	const struct token *second = &written->syntax->second;
	size_t head_length = second->offset + second->length - written->syntax->whole.offset;
	uint64_t id;

	TRY(tracepoint_id(list->machine, system, name, &id));
	event.attr.perf.type = PERF_TYPE_TRACEPOINT;
	event.attr.perf.config = id;
	event.changes = is_pattern(written->syntax) ? EXPANDED_FROM_PATTERN : 0;
	event.name = arena_printf(&list->arena, "%s:%s", system, name);
	if (event.changes && event.name)
		event.label = arena_printf(&list->arena, "%s%s", event.name,
					   written->label + head_length);
	if (!event.name || !event.label)
		return error_no_memory();
	TRY(encode_common_terms(written, &event));
	TRY(written_append(written, &event));
	list->origin_count++; /* each match of a pattern is an event of its own */
	return NULL;
}

/* Some folders of tracefs have no id, and cannot be counted. */
static struct tally_error *unless_unknown(struct tally_error *error)
{
	if (!error || tally_error_errno(error) != ENOENT)
		return error;
	tally_error_free(error);
	return NULL;
}

static struct tally_error *add_match(void *written, const char *system, const char *name)
{
	return unless_unknown(add_tracepoint(written, system, name));
}

static struct tally_error *add_tracepoints(const struct written *written)
{
	const char *system = written->syntax->first.text, *name = written->syntax->second.text;
	struct tally_events *list = written->list;
	size_t before = list->events.count;

	if (!is_pattern(written->syntax))
		TRY(unless_unknown(add_tracepoint(written, system, name)));
	/* Matching also finds a name that was typed in another letter case. */
	if (list->events.count == before)
		TRY(tracepoint_each(list->machine, system, name, add_match, (void *)written));
	return list->events.count > before ? NULL : suggest_tracepoint(list->machine, system, name);
}

/* What is no tracepoint may be libpfm4's EVENT:UMASK, or an event with a wrong modifier. */
static struct tally_error *resolve_otherwise(const struct written *written, bool *found)
{
	const struct event_syntax *syntax = written->syntax;
	AUTO_TEXT struct text joined = { 0 };

	text_printf(&joined, "%s:%s", syntax->first.text, syntax->second.text);
	TRY(text_check(&joined));
	TRY(resolve_named(written, joined.bytes, found));
	if (*found)
		return NULL;

	size_t first = written->list->events.count;

	/* It is short for soft/syscalls/, but before a colon it is the kernel's tracepoints. */
	if (!strcasecmp(syntax->first.text, "syscalls"))
		return NULL;
	TRY(resolve_named(written, syntax->first.text, found));
	if (!*found)
		return NULL;
	return modifiers_apply(written->list, first, written->tree, &syntax->second, ON_EVENT);
}

struct tally_error *resolve_pair(const struct written *written)
{
	const struct token *first = &written->syntax->first, *second = &written->syntax->second;
	size_t before = written->list->events.count;
	uint64_t type, config;
	bool found;

	if (parse_unsigned(first->text, first->length, &type)) {
		if (type <= UINT32_MAX && parse_unsigned(second->text, second->length, &config))
			return resolve_numbers(written, (uint32_t)type, config);
		return error_with_remedy(error_input("'%.80s' is not TYPE:CONFIG", written->label),
					 "those are numbers of 32 and 64 bits");
	}

	AUTO_ERROR struct tally_error *error = add_tracepoints(written);

	if (!error || written->list->events.count > before)
		return TAKE(error);
	TRY(resolve_otherwise(written, &found));
	return found ? NULL : TAKE(error);
}
