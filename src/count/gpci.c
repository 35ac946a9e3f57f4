#include "count/gpci.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hex_text.h"
#include "event/syntax.h"

enum {
	BUFFER_LIMIT = GPCI_HEADER_SIZE + GPCI_ELEMENTS_LIMIT,
	FILE_LIMIT = 1 << 20,
	RESERVED_SIZE = 12,
};

/* A buffer has zero bytes, in its reserved part at least. Text has them only as UTF-16. */
static bool is_text(const struct text *file)
{
	const char *bytes = text_string(file);

	return !memchr(bytes, 0, file->length) || !strncmp(bytes, "\xff\xfe", 2) ||
	       !strncmp(bytes, "\xfe\xff", 2);
}

struct tally_error *gpci_read_file(const char *path, struct text *bytes)
{
	AUTO_TEXT struct text file = { 0 };

	TRY(file_read(path, FILE_LIMIT, &file));
	if (!is_text(&file)) {
		text_append(bytes, file.bytes, file.length);
		return text_check(bytes);
	}
	TRY(file_clean_text(path, &file));
	return hex_text_decode(path, text_string(&file), BUFFER_LIMIT, bytes);
}

static struct tally_error *cut_short(size_t size, size_t wanted, const char *what)
{
	return error_with_remedy(
		error_input("the buffer is cut short: it has %zu bytes, and %s %zu", size, what,
			    wanted),
		"save the whole buffer, which has up to %d bytes", BUFFER_LIMIT);
}

struct tally_error *gpci_parse(const void *bytes, size_t size, struct gpci_buffer *buffer)
{
	struct cursor cursor = cursor_over(bytes, size, true);

	if (size > BUFFER_LIMIT)
		return error_with_remedy(
			error_input("the buffer has %zu bytes, more than the limit of %d", size,
				    BUFFER_LIMIT),
			"put the result of one call in a file");
	buffer->request = cursor_u32(&cursor);
	buffer->starting_index = cursor_u32(&cursor);
	buffer->secondary_index = cursor_u16(&cursor);
	buffer->element_count = cursor_u16(&cursor);
	buffer->detail_code = cursor_u32(&cursor);
	buffer->element_size = cursor_u16(&cursor);
	buffer->version_in = cursor_u8(&cursor);
	buffer->version_out = cursor_u8(&cursor);
	cursor_bytes(&cursor, RESERVED_SIZE);
	if (cursor.overrun)
		return cut_short(size, GPCI_HEADER_SIZE, "its header alone takes");

	size_t wanted = (size_t)buffer->element_count * buffer->element_size;

	if (wanted > GPCI_ELEMENTS_LIMIT)
		return error_with_remedy(
			error_input("the header tells of %u elements of %u bytes, more than the %d "
				    "bytes that a buffer holds",
				    buffer->element_count, buffer->element_size,
				    GPCI_ELEMENTS_LIMIT),
			"check that the file starts with the header, in big-endian order");
	buffer->elements = cursor_bytes(&cursor, wanted);
	return cursor.overrun ? cut_short(size, GPCI_HEADER_SIZE + wanted, "its header tells of")
			      : NULL;
}

static uint64_t term_value(const struct syntax *tree, const char *name)
{
	array_for_each(term, &tree->terms)
		if (term->is_number && !strcmp(term->name.text, name))
			return term->number;
	return 0;
}

static int compare_counters(const void *left, const void *right)
{
	const struct gpci_counter *a = left, *b = right;

	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : strcmp(a->name, b->name);
}

struct tally_error *gpci_counters(struct tally_machine *machine, uint32_t request,
				  gpci_counter_list *counters)
{
	TRY(machine_load_pmus(machine));

	struct pmu *pmu = machine_pmu_by_name(machine, "hv_gpci");

	if (!pmu)
		return NULL;
	TRY(pmu_list_aliases(pmu));
	array_for_each(listed, &pmu->aliases) {
		AUTO_SYNTAX struct syntax tree = { 0 };
		const struct pmu_alias *alias;

		TRY(pmu_find_alias(pmu, listed->name, &alias));
		TRY(syntax_parse_terms(alias->terms, &tree));
		if (term_value(&tree, "request") == request)
			TRY(array_push(counters, (struct gpci_counter){
							 alias->name, term_value(&tree, "offset"),
							 term_value(&tree, "length") }));
	}
	array_sort(counters, compare_counters);
	return NULL;
}

bool gpci_counter_fits(const struct gpci_buffer *buffer, const struct gpci_counter *counter)
{
	return counter->length && counter->length <= GPCI_LENGTH_LIMIT &&
	       counter->offset <= buffer->element_size &&
	       counter->length <= buffer->element_size - counter->offset;
}

uint64_t gpci_value(const struct gpci_buffer *buffer, size_t element,
		    const struct gpci_counter *counter)
{
	struct cursor cursor = cursor_over(buffer->elements + element * buffer->element_size,
					   buffer->element_size, true);

	cursor_bytes(&cursor, counter->offset);
	return counter->length ? cursor_unsigned(&cursor, counter->length) : 0;
}

struct tally_error *gpci_keep_one(struct tally_machine *machine, uint64_t offset, uint64_t length,
				  gpci_counter_list *counters)
{
	struct gpci_counter chosen = {
		arena_printf(&machine->arena, "offset=%" PRIu64 ",length=%" PRIu64, offset, length),
		offset,
		length,
	};

	array_for_each(counter, counters)
		if (counter->offset == chosen.offset && counter->length == chosen.length)
			chosen.name = counter->name;
	counters->count = 0;
	return chosen.name ? array_push(counters, chosen) : error_no_memory();
}

struct tally_error *gpci_check_counters(const struct tally_machine *machine,
					const struct gpci_buffer *buffer,
					const gpci_counter_list *counters)
{
	if (!counters->count && !machine_pmu_by_name(machine, "hv_gpci"))
		return error_with_remedy(
			error_input("this machine has no hv_gpci PMU to name the counters"),
			"give a POWER machine's snapshot with --machine, or --offset and --length");
	if (!counters->count)
		return error_with_remedy(
			error_input("hv_gpci has no event for request %#" PRIx32, buffer->request),
			"name a counter with --offset and --length");
	array_for_each(counter, counters)
		if (buffer->element_count && !gpci_counter_fits(buffer, counter))
			return error_with_remedy(
				error_input("%s, %" PRIu64 " bytes at offset %" PRIu64
					    ", does not fit in an element of %u bytes",
					    counter->name, counter->length, counter->offset,
					    buffer->element_size),
				"name one that does with --offset and --length");
	return NULL;
}
