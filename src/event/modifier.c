#include "event/modifier.h"

#include <string.h>

/* b asks perf to share counters through BPF, which changes no count. */
static const char letters[] = "ukhIGHpPSDWeb";

enum modifier {
	USER,
	KERNEL,
	HYPERVISOR,
	NOT_IDLE,
	GUEST,
	HOST,
	PRECISE,
	PRECISE_MAX,
	SAMPLE_READ,
	PINNED,
	WEAK,
	EXCLUSIVE,
	SHARED,
	MODIFIER_COUNT,
};

/* Other letters keep their case: h and H, or p and P, differ. */
static const char *find_letter(char letter)
{
	return strchr(letters, letter == 'U' ? 'u' : letter == 'K' ? 'k' : letter);
}

bool modifiers_look_valid(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!find_letter(text[i]))
			return false;
	return true;
}

static struct tally_error *count_letters(const struct syntax *tree, const struct token *token,
					 unsigned given[MODIFIER_COUNT])
{
	for (size_t i = 0; i < token->length; i++) {
		const char *letter = find_letter(token->text[i]);
		struct token at = { NULL, token->offset + i, 1 };

		if (!letter)
			return syntax_blame(
				tree, &at,
				error_with_remedy(
					error_input("unknown modifier '%c'", token->text[i]),
					"the modifiers are u k h I G H p P S D W e"));
		if (given[letter - letters]++ && *letter != 'p')
			return syntax_blame(
				tree, &at,
				error_with_remedy(error_input("repeated modifier '%c'", *letter),
						  "give it once"));
	}
	return NULL;
}

/* A group's levels add to those of its members. */
static void include_levels(struct tally_event *event, bool user, bool kernel, bool hypervisor)
{
	struct perf_event_attr *attr = &event->attr.perf;

	if (!user && !kernel && !hypervisor)
		return;
	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
	attr->exclude_user &= !user;
	attr->exclude_kernel &= !kernel;
	attr->exclude_hv &= !hypervisor;
	event->privilege_chosen = true;
}

static void include_guest_or_host(struct tally_event *event, bool guest, bool host)
{
	struct perf_event_attr *attr = &event->attr.perf;

	if (!guest && !host)
		return;
	if (!event->guest_chosen)
		attr->exclude_guest = attr->exclude_host = true;
	attr->exclude_guest &= !guest;
	attr->exclude_host &= !host;
	event->guest_chosen = true;
}

static bool apply(struct tally_event *event, const unsigned given[MODIFIER_COUNT],
		  enum modifier_scope scope)
{
	struct perf_event_attr *attr = &event->attr.perf;
	unsigned precise = attr->precise_ip + given[PRECISE];

	include_levels(event, given[USER], given[KERNEL], given[HYPERVISOR]);
	include_guest_or_host(event, given[GUEST], given[HOST]);
	attr->precise_ip = precise & MOST_PRECISE;
	attr->exclude_idle |= given[NOT_IDLE] != 0;
	event->precise_max |= given[PRECISE_MAX] != 0;
	event->sample_read |= given[SAMPLE_READ] != 0;
	event->weak |= given[WEAK] != 0;
	if (scope == ON_GROUP) {
		event->group_pinned = given[PINNED];
		event->group_exclusive = given[EXCLUSIVE];
	} else {
		attr->pinned = given[PINNED] != 0;
		attr->exclusive = given[EXCLUSIVE] != 0;
	}
	return precise <= MOST_PRECISE;
}

struct tally_error *modifiers_apply(struct tally_events *list, size_t first,
				    const struct syntax *tree, const struct token *modifiers,
				    enum modifier_scope scope)
{
	unsigned given[MODIFIER_COUNT] = { 0 };

	if (!modifiers->text)
		return NULL;
	TRY(count_letters(tree, modifiers, given));
	for (size_t i = first; i < list->events.count; i++)
		if (!apply(&list->events.items[i], given, scope))
			return syntax_blame(tree, modifiers,
					    error_with_remedy(error_input("too many p modifiers"),
							      "ppp is the most precise"));
	return NULL;
}

void events_default_privilege(struct tally_events *list, bool user, bool kernel)
{
	/* PMUs outside the cores know no privilege levels, and refuse to be asked for one. */
	array_for_each(event, &list->events)
		if (!event->privilege_chosen && !(event->pmu && event->pmu->needs_cpu))
			include_levels(event, user, kernel, false);
}
