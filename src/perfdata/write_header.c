#include "perfdata/write_header.h"

#include "perfdata/write_bytes.h"

enum {
	ATTR_ENTRY_SIZE = STORED_ATTR_SIZE + PERFDATA_SECTION_SIZE,
	FEATURE_MAP_WORDS = 4,
};

static void put_section(struct text *out, uint64_t offset, uint64_t size)
{
	put_u64(out, offset);
	put_u64(out, size);
}

static size_t size_of_ids(const struct written_event *event)
{
	return event->id_count * sizeof(*event->ids);
}

void put_file_header(struct text *out, const struct file_layout *layout,
		     const struct features *features)
{
	uint64_t present[FEATURE_MAP_WORDS] = { 0 };

	for (size_t i = 0; features && i < FEATURE_COUNT; i++)
		present[i / 64] |= (uint64_t)features->present[i] << i % 64;
	put_u64(out, PERFDATA_MAGIC);
	put_u64(out, PERFDATA_FILE_HEADER_SIZE);
	put_u64(out, ATTR_ENTRY_SIZE);
	put_section(out, layout->attrs_offset, layout->attrs_size);
	put_section(out, layout->data_offset, layout->data_size);
	put_section(out, features ? 0 : layout->data_offset, 0);
	text_append(out, present, sizeof(present));
}

void put_file_start(struct text *out, const written_events *events, struct file_layout *layout)
{
	uint64_t ids_offset = PERFDATA_FILE_HEADER_SIZE;

	*layout = (struct file_layout){ ids_offset, events->count * ATTR_ENTRY_SIZE };
	array_for_each(event, events)
		layout->attrs_offset += size_of_ids(event);
	layout->data_offset = layout->attrs_offset + layout->attrs_size;
	put_file_header(out, layout, NULL);
	array_for_each(event, events)
		text_append(out, event->ids, size_of_ids(event));
	array_for_each(event, events) {
		put_attr(out, event->attr);
		put_section(out, ids_offset, size_of_ids(event));
		ids_offset += size_of_ids(event);
	}
}

void put_file_features(struct text *out, const struct file_layout *layout,
		       const struct features *features)
{
	uint64_t offset = layout->data_offset + layout->data_size;

	for (size_t i = 0; i < FEATURE_COUNT; i++)
		offset += features->present[i] ? PERFDATA_SECTION_SIZE : 0;
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		if (features->present[i])
			put_section(out, offset, features->sections[i].length);
		offset += features->sections[i].length;
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		text_append(out, text_string(&features->sections[i]), features->sections[i].length);
}

/* It may be longer than any record, so it follows one that gives its size. */
static void put_tracing_record(struct text *out, const struct text *data)
{
	size_t start = record_begin(out, TOOL_RECORD_TRACING_DATA, 0);
	size_t size = roundup(data->length, sizeof(uint64_t));

	put_u32(out, size);
	record_end(out, start);
	text_append(out, data->bytes, data->length);
	text_append_repeated(out, '\0', size - data->length);
}

struct tally_error *put_pipe_start(struct text *out, const written_events *events,
				   const struct features *features)
{
	put_u64(out, PERFDATA_MAGIC);
	put_u64(out, PERFDATA_PIPE_HEADER_SIZE);
	array_for_each(event, events) {
		size_t start = record_begin(out, TOOL_RECORD_ATTR, 0);

		put_attr(out, event->attr);
		text_append(out, event->ids, size_of_ids(event));
		if (!record_end(out, start))
			return error_with_remedy(
				error_input("a pipe cannot describe '%s' on %zu threads and CPUs",
					    event->name, event->id_count),
				"record to a file");
	}
	/* A feature that is too long for a record is left out: none of those is essential. */
	for (size_t i = FEATURE_TRACING_DATA + 1; i < FEATURE_COUNT; i++) {
		if (!features->present[i])
			continue;

		size_t start = record_begin(out, TOOL_RECORD_FEATURE, 0);

		put_u64(out, i);
		text_append(out, text_string(&features->sections[i]), features->sections[i].length);
		record_end(out, start);
	}
	if (features->present[FEATURE_TRACING_DATA])
		put_tracing_record(out, &features->sections[FEATURE_TRACING_DATA]);
	return NULL;
}

static void put_update(struct text *out, const struct written_event *event, enum event_update what,
		       const void *value, size_t size)
{
	size_t start = record_begin(out, TOOL_RECORD_EVENT_UPDATE, 0);

	put_u64(out, what);
	put_u64(out, event->ids[0]);
	text_append(out, value, size);
	record_end(out, start);
}

void put_event_updates(struct text *out, const written_events *events)
{
	array_for_each(event, events)
		put_update(out, event, EVENT_UPDATE_NAME, event->name, strlen(event->name) + 1);
	array_for_each(event, events) {
		if (event->unit && *event->unit)
			put_update(out, event, EVENT_UPDATE_UNIT, event->unit,
				   strlen(event->unit) + 1);
		if (event->filter)
			put_update(out, event, EVENT_UPDATE_FILTER, event->filter,
				   strlen(event->filter) + 1);
		if (event->scale != 0 && event->scale != 1)
			put_update(out, event, EVENT_UPDATE_SCALE, &event->scale,
				   sizeof(event->scale));
	}
}
