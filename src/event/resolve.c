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

static struct tally_error *add_group(struct tally_events *list, const struct syntax *tree,
				     const struct group_syntax *group)
{
	const char *name = group->name.text ? arena_strdup(&list->arena, group->name.text) : NULL;
	size_t first = list->events.count;

	if (group->name.text && !name)
		return error_no_memory();
	for (size_t i = 0; i < group->event_count; i++)
		TRY(add_event(list, tree, &tree->events.items[group->first_event + i]));
	for (size_t i = first; i < list->events.count; i++) {
		list->events.items[i].group_name = name;
		list->events.items[i].group =
			group->braces ? list->group_count : list->group_count++;
	}
	list->group_count += group->braces;
	return modifiers_apply(list, first, tree, &group->modifiers, ON_GROUP);
}

static struct tally_error *add_groups(struct tally_events *list, const struct syntax *tree)
{
	array_for_each(group, &tree->groups)
		TRY(add_group(list, tree, group));
	return NULL;
}

struct tally_error *events_add(struct tally_events *list, const char *text)
{
	AUTO_SYNTAX struct syntax tree = { 0 };
	size_t before = list->events.count;

	TRY(syntax_parse(text, &tree));
	TRY(array_reserve(&list->events, MIN(before + tree.events.count, EVENT_LIMIT)));

	struct tally_error *error = add_groups(list, &tree);

	if (error)
		list->events.count = before;
	return error;
}
