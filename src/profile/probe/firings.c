#include "profile/probe/firings.h"

#include <strings.h>

const char *const firing_key_names[FIRING_KEY_COUNT] = { "comm", "pid", "tid",  "cpu",
							 "dso",  "sym", "stack" };

bool key_order_has(const struct key_order *order, enum firing_key key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	return false;
}

struct tally_error *key_order_parse(struct key_order *order, const char *names)
{
	for (;; names++) {
		size_t length = strcspn(names, ",");
		enum firing_key key = 0;

		while (key < FIRING_KEY_COUNT &&
		       (strlen(firing_key_names[key]) != length ||
			strncasecmp(names, firing_key_names[key], length)))
			key++;
		if (key == FIRING_KEY_COUNT)
			return error_with_remedy(
				error_input("--by has no key '%.*s'", (int)length, names),
				"the keys are comm, pid, tid, cpu, dso, sym and stack");
		if (!key_order_has(order, key))
			order->keys[order->count++] = key;
		names += length;
		if (!*names)
			return NULL;
	}
}

void firings_shape_profile(struct firings *firings)
{
	const struct key_order *by = &firings->by;
	struct profile *profile = &firings->profile;

	profile->by_thread = key_order_has(by, BY_PID) || key_order_has(by, BY_TID);
	profile->by_cpu = key_order_has(by, BY_CPU);
	profile->frames.merges_unnamed = true;
	if (key_order_has(by, BY_STACK))
		profile->depth = FOLD_CHAINS;
	else if (key_order_has(by, BY_DSO) || key_order_has(by, BY_SYM))
		profile->depth = FOLD_OWN_FRAME;
	else
		profile->depth = FOLD_NO_CODE;
}

static struct tally_error *share_name(struct firings *firings, const char *name,
				      const char **shared)
{
	size_t number;

	TRY(intern_add(&firings->names, name, strlen(name), &number));
	*shared = firings->names.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *name_function(struct firings *firings, uint32_t number,
					 const char **name)
{
	const struct profile_frame *frame = profile_frame(&firings->profile, number);

	return share_name(firings, frame->point->symbol ? frame->label : frame->name, name);
}

static struct tally_error *name_stack(struct firings *firings, const struct stack *stack,
				      struct row_key *key)
{
	size_t number;

	TRY(array_resize(&firings->scratch, stack->depth + 1));
	for (size_t i = 0; i < stack->depth; i++)
		TRY(name_function(firings, stack->frames[i], &firings->scratch.items[i]));
	*array_last(&firings->scratch) = NULL;
	TRY(intern_add(&firings->stacks, firings->scratch.items,
		       firings->scratch.count * sizeof(*firings->scratch.items), &number));
	key->stack = (const void *)firings->stacks.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *make_key(struct firings *firings, const struct stack *stack,
				    struct row_key *key)
{
	const struct profile *profile = &firings->profile;
	const struct origin *origin = stack->origin;
	const struct key_order *by = &firings->by;

	*key = (struct row_key){
		.comm = key_order_has(by, BY_COMM) ? profile_frame(profile, origin->comm)->name
						   : NULL,
		.probe = firings->probe_of_event.items[origin->event],
		.pid = key_order_has(by, BY_PID) ? origin->thread->pid : 0,
		.tid = key_order_has(by, BY_TID) ? origin->thread->tid : 0,
		.cpu = origin->cpu,
	};
	if (key_order_has(by, BY_DSO))
		TRY(share_name(firings, point_dso_name(profile_frame(profile, origin->own)->point),
			       &key->dso));
	if (key_order_has(by, BY_SYM))
		TRY(name_function(firings, origin->own, &key->symbol));
	return key_order_has(by, BY_STACK) ? name_stack(firings, stack, key) : NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct firing_row *a = left, *b = right;

	return COMPARE(a->key.probe, b->key.probe) ?: COMPARE(b->fired, a->fired) ?: COMPARE(a->first_stack, b->first_stack);
}

struct tally_error *firings_take_rows(struct firings *firings, bool of_interval, firing_rows *rows)
{
	CLEANUP(intern_free) struct intern keys = { 0 };

	if (key_order_has(&firings->by, BY_SYM) || key_order_has(&firings->by, BY_STACK))
		TRY(frames_label(&firings->profile.frames));
	TRY(array_resize(&firings->fired_before, firings->profile.weights.count));
	for (size_t i = 0; i < firings->fired_before.count; i++) {
		struct stack stack = profile_stack(&firings->profile, i);
		uint64_t fired =
			stack.weight.samples - (of_interval ? firings->fired_before.items[i] : 0);
		struct row_key key;
		size_t row;

		firings->fired_before.items[i] = stack.weight.samples;
		if (!fired || firings->probe_of_event.items[stack.origin->event] < 0)
			continue;
		TRY(make_key(firings, &stack, &key));
		TRY(intern_add(&keys, &key, sizeof(key), &row));
		if (row == rows->count)
			TRY(array_push(rows, (struct firing_row){ key, .first_stack = i }));
		rows->items[row].fired += fired;
	}
	array_sort(rows, compare_rows);
	return NULL;
}

void firings_free(struct firings *firings)
{
	array_free(&firings->probe_of_event);
	profile_free(&firings->profile);
	array_free(&firings->fired_before);
	intern_free(&firings->names);
	intern_free(&firings->stacks);
	array_free(&firings->scratch);
}
