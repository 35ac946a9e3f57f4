/* A recording's tracing data, from tracefs. */
#include "base/file.h"
#include "machine/tracepoint.h"
#include "perfdata/write_bytes.h"
#include "perfdata/write_features.h"

enum {
	TRACEFS_FILE_LIMIT = 16 << 20
};

struct tracepoint_search {
	struct tally_machine *machine;
	struct intern wanted; /* ids */
	struct text systems;
	size_t found;
};

static struct tally_error *read_tracefs(const struct tally_machine *machine, const char *name,
					struct text *contents)
{
	AUTO_TEXT struct text path = { 0 };

	text_printf(&path, "/sys/%s/%s", machine->tracing_events, name);
	TRY(text_check(&path));
	return file_read(path.bytes, TRACEFS_FILE_LIMIT, contents);
}

static struct tally_error *put_file(struct text *out, const struct tally_machine *machine,
				    const char *name)
{
	AUTO_TEXT struct text contents = { 0 };

	TRY(read_tracefs(machine, name, &contents));
	put_u64(out, contents.length);
	text_append(out, text_string(&contents), contents.length);
	return NULL;
}

/* Each tracepoint gets a system of its own: readers do not mind the same name twice. */
static struct tally_error *put_if_wanted(void *context, const char *system, const char *name)
{
	struct tracepoint_search *search = context;
	AUTO_TEXT struct text path = { 0 };
	size_t number;
	uint64_t id;

	if (error_discard(tracepoint_id(search->machine, system, name, &id)) ||
	    !intern_find(&search->wanted, &id, sizeof(id), &number))
		return NULL;
	text_printf(&path, "%s/%s/format", system, name);
	TRY(text_check(&path));
	put_padded(&search->systems, system, 1);
	put_u32(&search->systems, 1);
	search->found++;
	return put_file(&search->systems, search->machine, path.bytes);
}

/* Names are a short cut. An event may have been renamed, and then only its id can tell. */
static struct tally_error *find_formats(struct tracepoint_search *search,
					const written_events *events)
{
	array_for_each(event, events) {
		size_t known = search->wanted.keys.count, number;

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		TRY(intern_add(&search->wanted, &event->attr.config, sizeof(uint64_t), &number));

		AUTO_FREE char *copy = strdup(event->name);
		char *rest = copy;
		const char *system = strsep(&rest, ":"), *name = strsep(&rest, ":/");

		if (number == known && name) {
			TRY(tracefs_locate(search->machine));
			TRY(put_if_wanted(search, system, name));
		}
	}
	if (search->found == search->wanted.keys.count)
		return NULL;
	search->found = 0;
	text_truncate(&search->systems, 0);
	return tracepoint_each(search->machine, "*", "*", put_if_wanted, search);
}

static struct tally_error *put_tracing_data(struct text *out,
					    const struct tracepoint_search *search)
{
	AUTO_TEXT struct text strings = { 0 };

	put_padded(out, "\x17\x08\x44tracing0.6", 1);
	text_append_char(out, BYTE_ORDER == BIG_ENDIAN);
	text_append_char(out, sizeof(long));
	put_u32(out, getpagesize());
	put_padded(out, "header_page", 1);
	TRY(put_file(out, search->machine, "header_page"));
	put_padded(out, "header_event", 1);
	TRY(put_file(out, search->machine, "header_event"));
	put_u32(out, 0); /* ftrace's own events */
	put_u32(out, search->found);
	text_append(out, search->systems.bytes, search->systems.length);
	put_u32(out, 0); /* kallsyms */
	/* Without these, a few payloads show an address in place of a string. */
	error_discard(read_tracefs(search->machine, "../printk_formats", &strings));
	put_u32(out, strings.length);
	text_append(out, text_string(&strings), strings.length);
	put_u64(out, 0); /* the names of tasks */
	return text_check(&search->systems);
}

struct tally_error *describe_tracepoints(struct text *out, const struct writer_options *options)
{
	struct tracepoint_search search = { .machine = options->machine };
	struct tally_error *error = find_formats(&search, options->events);

	if (!error && search.found)
		error = put_tracing_data(out, &search);
	intern_free(&search.wanted);
	text_free(&search.systems);
	return error;
}
