/* Each source of ranges fills the gaps that the better ones before it have left. */
#include "symbol/functions/function_ranges.h"

#include "symbol/functions/frame_extents.h"
#include "symbol/image.h"

static int compare_ranges(const void *a, const void *b)
{
	const struct function_range *first = a, *second = b;

	return COMPARE(first->start, second->start) ?: COMPARE(first->end, second->end);
}

static uint64_t end_of(const function_ranges *ranges)
{
	return ranges->count ? array_last(ranges)->end : 0;
}

/* Appends what `range` has past the last one, if anything. */
static struct tally_error *append_rest(function_ranges *ranges, struct function_range range)
{
	range.start = MAX(range.start, end_of(ranges));
	return range.start < range.end ? array_push(ranges, range) : NULL;
}

/* `more` is in order of its starts, and may overlap itself. */
static struct tally_error *fill_gaps(function_ranges *ranges, const function_ranges *more)
{
	AUTO_ARRAY function_ranges better = *ranges;
	size_t next = 0;

	*ranges = (function_ranges){ 0 };
	TRY(array_reserve(ranges, better.count + more->count));
	array_for_each(range, more) {
		for (; next < better.count && better.items[next].start < range->end; next++) {
			TRY(append_rest(ranges, (struct function_range){
							range->start, better.items[next].start }));
			TRY(array_push(ranges, better.items[next]));
		}
		TRY(append_rest(ranges, *range));
	}
	for (; next < better.count; next++)
		TRY(array_push(ranges, better.items[next]));
	return NULL;
}

static bool is_in_any(const function_ranges *ranges, uint64_t position)
{
	array_for_each(range, ranges)
		if (range->start <= position && position < range->end)
			return true;
	return false;
}

static struct tally_error *find_code(const struct elf_file *file, function_ranges *code)
{
	for (size_t i = 0; i < file->load_count; i++) {
		uint64_t start = file->loads[i].p_offset, end = start + file->loads[i].p_filesz;

		if (file->loads[i].p_flags & PF_X)
			TRY(array_push(code, (struct function_range){ start, end }));
	}
	return NULL;
}

static struct tally_error *find_plts(const struct elf_file *file, function_ranges *plts)
{
	for (const char *const *name = plt_sections; *name; name++) {
		GElf_Shdr header;

		if (gelf_getshdr(elf_file_section(file, *name), &header))
			TRY(array_push(plts, (struct function_range){ header.sh_offset,
								      header.sh_offset +
									      header.sh_size }));
	}
	array_sort(plts, compare_ranges);
	return NULL;
}

/* A symbol that claims to be data counts too where it could run. */
static struct tally_error *add_symbols(function_ranges *ranges, const struct symbol_table *table,
				       const function_ranges *code)
{
	AUTO_ARRAY function_ranges named = { 0 };

	for (size_t i = 0; i + 1 < table->spans.count; i++) {
		const struct table_span *span = &table->spans.items[i];

		if (span->entry && (span->entry->is_function || is_in_any(code, span->start)))
			TRY(array_push(&named,
				       (struct function_range){ span->start, span[1].start }));
	}
	return fill_gaps(ranges, &named);
}

struct tally_error *image_function_ranges(struct image *image, function_ranges *ranges)
{
	AUTO_ARRAY function_ranges code = { 0 };
	AUTO_ARRAY function_ranges plts = { 0 };
	AUTO_ARRAY function_ranges extents = { 0 };
	const struct elf_file *file = image_file(image);

	TRY(image_need_stubs(image));
	TRY(find_code(file, &code));
	TRY(find_plts(file, &plts));
	TRY(frame_extents_read(file, &extents));
	array_sort(&extents, compare_ranges);

	TRY(add_symbols(ranges, &image->symbols, &code));
	TRY(add_symbols(ranges, &image->stubs, &code));
	TRY(fill_gaps(ranges, &plts));
	TRY(fill_gaps(ranges, &extents));
	array_for_each(range, ranges)
		range->is_stub = is_in_any(&plts, range->start);
	return NULL;
}
