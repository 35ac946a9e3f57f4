#include "perfdata/tracing.h"

#include "base/number.h"

/* Steps over the line "KEY value", and returns the value. */
static struct cursor take_line(struct cursor *text, const char *key)
{
	const char *start = cursor_bytes(text, strlen(key));
	const uint8_t *end = text->left ? memchr(text->at, '\n', text->left) : NULL;

	if (!start || !end || memcmp(start, key, strlen(key))) {
		text->overrun = true;
		return (struct cursor){ 0 };
	}

	struct cursor value = cursor_slice(text, (size_t)(end - text->at));

	cursor_u8(text);
	return value;
}

static struct tally_error *parse_system(struct tracing_data *data, const char *system,
					struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		struct tracepoint_format format = { .system = system };

		format.text = cursor_slice(in, cursor_u64(in));

		struct cursor text = format.text;

		format.name = take_line(&text, "name: ");

		struct cursor id = take_line(&text, "ID: ");

		if (text.overrun || !parse_digits((const char *)id.at, id.left, 10, &format.id))
			in->overrun = true;
		else
			TRY(array_push(&data->formats, format));
	}
	return NULL;
}

static int compare_ids(const void *left, const void *right)
{
	const struct tracepoint_format *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

struct tally_error *tracing_data_parse(struct tracing_data *data, struct cursor *in)
{
	static const char magic[] = "\x17\x08\x44tracing";
	const char *found = cursor_bytes(in, strlen(magic));

	in->overrun |= !found || memcmp(found, magic, strlen(magic));
	if (!found || in->overrun)
		return NULL;
	cursor_string(in); /* the version */
	in->big_endian = data->big_endian = cursor_u8(in);
	data->long_size = cursor_u8(in);
	cursor_u32(in); /* the page size */
	/* The layouts of ftrace's own pages and event headers, which samples do not use. */
	for (int i = 0; i < 2; i++) {
		cursor_string(in);
		cursor_bytes(in, cursor_u64(in));
	}
	data->formats.count = 0;
	TRY(parse_system(data, "ftrace", in));
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
		TRY(parse_system(data, cursor_string(in), in));
	cursor_bytes(in, cursor_u32(in)); /* kallsyms */
	data->strings = cursor_slice(in, cursor_u32(in));
	array_sort(&data->formats, compare_ids);
	return NULL;
}

const struct tracepoint_format *tracing_data_find(const struct tracing_data *data, uint64_t id)
{
	const struct tracepoint_format key = { .id = id };

	if (!data->formats.count)
		return NULL;
	return bsearch(&key, data->formats.items, data->formats.count, sizeof(key), compare_ids);
}
