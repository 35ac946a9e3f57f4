/* Walks an event string's tree, and adds what it means to a list. */
#include "event/resolve.h"

#include "event/modifier.h"

struct tally_error *written_append(const struct written *written, struct tally_event *event)
{
	event->origin = written->list->origin_count;
	return events_append(written->list, event);
}

static struct tally_error *resolve_head(const struct written *written)
{
	switch (written->syntax->kind) {
	case HEAD_PAIR:
		return resolve_pair(written);
	case HEAD_BREAKPOINT:
		return resolve_breakpoint(written);
	default:
		return resolve_word(written);
	}
}

static struct tally_error *add_event(struct tally_events *list, const struct syntax *tree,
				     const struct event_syntax *syntax)
{
	struct written written = { list, tree, syntax,
				   arena_strdup(&list->arena, syntax->whole.text) };
	size_t first = list->events.count;
	struct tally_error *error = written.label ? resolve_head(&written) : error_no_memory();

	if (error)
		return error_source(error) ? error : syntax_blame(tree, &syntax->whole, error);
	list->origin_count++;
	return modifiers_apply(list, first, tree, &syntax->modifiers, ON_EVENT);
}

static struct tally_error *add_group(void *context, const struct syntax *tree)
{
	struct tally_events *list = context;
	const struct group_syntax *group = &tree->group;
	const char *name = group->name.text ? arena_strdup(&list->arena, group->name.text) : NULL;
	size_t first = list->events.count;

	if (group->name.text && !name)
		return error_no_memory();
	array_for_each(event, &tree->events)
		TRY(add_event(list, tree, event));
	for (size_t i = first; i < list->events.count; i++) {
		list->events.items[i].group_name = name;
		list->events.items[i].group =
			group->braces ? list->group_count : list->group_count++;
	}
	list->group_count += group->braces;
	return modifiers_apply(list, first, tree, &group->modifiers, ON_GROUP);
}

struct tally_error *events_add(struct tally_events *list, const char *text)
{
	size_t before = list->events.count;
	struct tally_error *error = syntax_parse(text, add_group, list);

	if (error)
		list->events.count = before;
	return error;
}
