#include "cpc/firings.h"

#include <errno.h>
#include <strings.h>

#include "common/message.h"
#include "sample/sampler.h"

const char *const firing_key_names[KEY_COUNT] = {
	"comm", "pid", "tid", "cpu", "dso", "sym", "stack"
};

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

		while (key < KEY_COUNT && (strlen(firing_key_names[key]) != length ||
					   strncasecmp(names, firing_key_names[key], length)))
			key++;
		if (key == KEY_COUNT)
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

static void warn(void *context, const char *message)
{
	(void)context;
	note("warning: %s", message);
}

struct tally_error *firings_open(struct firings *firings, const struct key_order *by)
{
	firings->by = *by;
	if (!key_order_has(by, KEY_COMM) && !key_order_has(by, KEY_DSO) &&
	    !key_order_has(by, KEY_SYM) && !key_order_has(by, KEY_STACK))
		return NULL;
	TRY(symbolizer_open(&(struct symbolizer_options){ .warn = warn }, &firings->symbolizer));
	return tracker_open(&(struct tracker_options){ firings->symbolizer, .live = true },
			    &firings->tracker);
}

static struct tally_error *share_name(struct firings *firings, const char *name,
				      const char **shared)
{
	size_t number;

	TRY(intern_add(&firings->names, name, strlen(name), &number));
	*shared = firings->names.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *name_stack(struct firings *firings, const struct perf_event_attr *attr,
				      const struct record *sample, struct row_key *key)
{
	size_t number;

	TRY(chain_resolve(firings->tracker, attr, sample, NULL, &firings->chain));
	TRY(array_resize(&firings->frames, firings->chain.count + 1));
	for (size_t i = 0; i < firings->chain.count; i++)
		TRY(share_name(firings, place_symbol_name(firings->chain.items[i]),
			       &firings->frames.items[i]));
	*array_last(&firings->frames) = NULL;
	TRY(intern_add(&firings->stacks, firings->frames.items,
		       firings->frames.count * sizeof(*firings->frames.items), &number));
	key->stack = (const void *)firings->stacks.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *name_sample(struct firings *firings, const struct perf_event_attr *attr,
				       const struct record *sample, struct row_key *key)
{
	const struct key_order *by = &firings->by;
	const struct place *place;
	struct thread *thread;

	TRY(tracker_thread(firings->tracker, sample->pid, sample->tid, &thread));
	if (key_order_has(by, KEY_COMM))
		key->comm = thread->comm;
	if (key_order_has(by, KEY_STACK))
		TRY(name_stack(firings, attr, sample, key));
	if (!key_order_has(by, KEY_DSO) && !key_order_has(by, KEY_SYM))
		return NULL;
	TRY(tracker_resolve(firings->tracker, thread, record_mode(sample), sample->sample.ip,
			    &place));
	if (key_order_has(by, KEY_DSO))
		TRY(share_name(firings, place_dso_name(place), &key->dso));
	if (key_order_has(by, KEY_SYM))
		TRY(share_name(firings, place_symbol_name(place), &key->symbol));
	return NULL;
}

static struct tally_error *count_sample(struct firings *firings, const struct firing_source *source,
					const struct record *sample)
{
	struct row_key key = {
		.probe = source->probe,
		.pid = key_order_has(&firings->by, KEY_PID) ? sample->pid : 0,
		.tid = key_order_has(&firings->by, KEY_TID) ? sample->tid : 0,
		.cpu = key_order_has(&firings->by, KEY_CPU) ? sample->cpu : 0,
	};
	size_t number;

	if (firings->tracker)
		TRY(name_sample(firings, source->attr, sample, &key));
	TRY(intern_add(&firings->row_keys, &key, sizeof(key), &number));
	if (number == firings->rows.count)
		TRY(array_push(&firings->rows, (struct row){ key }));
	firings->rows.items[number].fired++;
	return NULL;
}

static struct tally_error *decode(const struct firing_source *source,
				  const struct perf_event_header *bytes, struct record *record)
{
	if (record_decode(source->attr, record_bytes(bytes), record))
		return NULL;
	return error_system(EPROTO, "a record of type %u is malformed", bytes->type);
}

static struct tally_error *take(struct firings *firings, const struct firing_source *source,
				const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return source->probe < 0 ? NULL : count_sample(firings, source, record);
	return firings->tracker ? tracker_feed(firings->tracker, record) : NULL;
}

struct tally_error *firings_add(struct firings *firings, const struct firing_source *source,
				const struct perf_event_header *bytes)
{
	struct record record;

	TRY(decode(source, bytes, &record));
	/* A name depends on what came before, perhaps in another CPU's buffer. */
	if (firings->tracker && record.time)
		return order_push(&firings->order, record.time, source, bytes, bytes->size);
	return take(firings, source, &record);
}

struct tally_error *firings_end_round(struct firings *firings, bool is_last)
{
	struct record record;

	order_end_round(&firings->order);
	if (is_last)
		order_finish(&firings->order);
	for (const struct queued_record *next; (next = order_pop(&firings->order));) {
		TRY(decode(next->owner, (const void *)next->bytes, &record));
		TRY(take(firings, next->owner, &record));
	}
	return NULL;
}

void firings_close(struct firings *firings)
{
	order_free(&firings->order);
	tracker_close(firings->tracker);
	symbolizer_close(firings->symbolizer);
	intern_free(&firings->row_keys);
	intern_free(&firings->names);
	intern_free(&firings->stacks);
	array_free(&firings->rows);
	array_free(&firings->chain);
	array_free(&firings->frames);
}
