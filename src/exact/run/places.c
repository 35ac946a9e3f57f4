#include "exact/run/places.h"

#include <string.h>

#include "base/file.h"
#include "perfdata/write_copies.h"
#include "symbol/functions/function_ranges.h"

#define OFFSET_MASK ((UINT64_C(1) << 56) - 1)

static bool is_file(const char *path)
{
	return strncmp(path, "//", 2) != 0;
}

/* The file may be in a container, or have no name by now. */
static struct tally_error *identify(const struct places *places, struct exact_file *file,
				    struct mapped_file *origin)
{
	AUTO_CLOSE int held = process_hold_named(origin);
	struct file_copies *copies = places->options->copies;
	char held_path[PROCESS_PATH_SIZE];
	const char *path = held < 0 ? file->path : descriptor_path(held, held_path);
	struct file_identity identity = file_identity_of(path);

	file->build_id = identity.id;
	file->stamp = identity.stamp;
	if (!copies || held < 0)
		return NULL;
	TRY(copies_add_program(copies, held, origin, &identity));
	copies_end_round(copies);
	return NULL;
}

static struct tally_error *add_file(struct places *places, const char *path, pid_t pid, bool is_own)
{
	struct exact_file file = { arena_strdup(&places->profile->strings, path),
				   is_own ? pid : 0 };
	struct known_file known = { .origin = { pid, .path = file.path } };

	if (!file.path)
		return error_no_memory();
	if (is_file(path))
		TRY(identify(places, &file, &known.origin));
	TRY(array_push(&places->profile->files, file));
	return array_push(&places->files, known);
}

static struct tally_error *find_file(struct places *places, struct place_owner owner, uint32_t file,
				     size_t *number)
{
	struct last_place *last = &places->last;

	if (!last->is_set || last->file != file || last->program != owner.program) {
		const char *path = soft_pmu_file_path(places->pmu, file);
		bool is_own = !strcmp(path, "//anon");
		uint32_t key[2] = { file, is_own ? owner.program : 0 };

		TRY(intern_add(&places->numbers, key, sizeof(key), number));
		if (*number == places->files.count)
			TRY(add_file(places, path, owner.pid, is_own));
		*last = (struct last_place){ file, owner.program, *number, 0, true };
	}
	*number = last->number;
	return NULL;
}

static struct tally_error *image_of(const struct places *places, size_t number,
				    struct image **image)
{
	const struct exact_file *file = &places->profile->files.items[number];

	TRY(file->stamp.kind
		    ? symbolizer_stamped_file(places->symbolizer, file->path, file->stamp, image)
		    : symbolizer_file(places->symbolizer, file->path, &file->build_id, image));
	image_set_origin(*image, &places->files.items[number].origin);
	return NULL;
}

static struct tally_error *add_extent(struct known_file *file, uint64_t start, unsigned traits)
{
	return array_push(&file->extents, (struct extent){ start & OFFSET_MASK, traits & 0xffU });
}

static struct tally_error *list_extents(struct known_file *file, struct image *image)
{
	AUTO_ARRAY function_ranges ranges = { 0 };
	uint64_t end = 0;

	TRY(image_function_ranges(image, &ranges));
	array_for_each(range, &ranges) {
		if (range->end > OFFSET_MASK)
			break;
		if (range->start > end)
			TRY(add_extent(file, end, 0));
		TRY(add_extent(file, range->start,
			       EXTENT_IS_FUNCTION | (range->is_stub ? EXTENT_IS_STUB : 0)));
		end = range->end;
	}
	return add_extent(file, end, 0);
}

struct asking {
	const struct exact_options *options;
	struct known_file *file;
};

static struct tally_error *ask_for_actions(void *context, const struct symbol *function)
{
	const struct asking *asking = context;
	unsigned actions = asking->options->actions_of(asking->options->context, function);
	struct extent *extents = asking->file->extents.items;
	struct extent *extent =
		extents + extent_at(extents, asking->file->extents.count, function->start);

	if (extent->start == function->start && !(extent->traits & EXTENT_IS_STUB))
		extent->traits = (extent->traits | actions % EXTENT_IS_FUNCTION) & 0xffU;
	return NULL;
}

/* The vDSO is left whole, since a call of it counts as one instruction. */
struct tally_error *places_cut_file(struct places *places, pid_t pid, uint32_t file,
				    const struct extent **extents, size_t *count)
{
	struct image *image;
	size_t number;

	TRY(find_file(places, (struct place_owner){ .pid = pid }, file, &number));

	struct known_file *known = &places->files.items[number];

	if (!known->extents.count && places->profile->files.items[number].path[0] == '/') {
		TRY(image_of(places, number, &image));
		TRY(list_extents(known, image));
		if (places->options->actions_of && places->options->settings.has_actions)
			TRY(image_each_function(image, ask_for_actions,
						&(struct asking){ places->options, known }));
	}
	*extents = known->extents.items;
	*count = known->extents.count;
	return NULL;
}

/* Places come in runs. */
static struct extent find_extent(struct places *places, const struct known_file *file,
				 uint64_t offset)
{
	const struct extent *extents = file->extents.items;
	size_t count = file->extents.count, *index = &places->last.extent;

	if (!count)
		return (struct extent){ 0 };
	if (extents[*index].start > offset ||
	    (*index + 1 < count && extents[*index + 1].start <= offset))
		*index = extent_at(extents, count, offset);
	return extents[*index];
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void sort_entries(struct known_file *file)
{
	uint64_t *entries = file->entries.items;
	size_t kept = 0;

	array_sort(&file->entries, compare_offsets);
	array_for_each(entry, &file->entries)
		if (!kept || entries[kept - 1] != *entry)
			entries[kept++] = *entry;
	file->sorted_entries = file->entries.count = kept;
}

/* Or 0. */
static uint64_t entry_before(const struct known_file *file, uint64_t offset)
{
	size_t low = 0, high = file->sorted_entries;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (file->entries.items[middle] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? file->entries.items[low - 1] : 0;
}

static struct tally_error *find_in_extents(struct places *places, struct place_owner owner,
					   struct book_place place, struct exact_place *found,
					   struct known_file **gap)
{
	size_t number;

	TRY(find_file(places, owner, place.file, &number));

	struct known_file *file = &places->files.items[number];
	struct extent extent = find_extent(places, file, place.offset);

	*found = (struct exact_place){ extent.start, place.offset, (uint32_t)number,
				       extent.traits & EXTENT_IS_STUB };
	*gap = extent.traits & EXTENT_IS_FUNCTION ? NULL : file;
	return NULL;
}

struct tally_error *places_enter(struct places *places, struct place_owner owner,
				 struct book_place place, struct exact_place *found)
{
	struct known_file *gap;

	TRY(find_in_extents(places, owner, place, found, &gap));
	if (!gap)
		return NULL;
	found->function = place.offset;
	return entry_before(gap, place.offset) == place.offset
		       ? NULL
		       : array_push(&gap->entries, place.offset);
}

struct tally_error *places_find(struct places *places, struct place_owner owner,
				struct book_place place, struct exact_place *found)
{
	struct known_file *gap;

	if (place.file == BOOK_NO_FILE) {
		*found = (struct exact_place){ .file = NO_FILE };
		return NULL;
	}
	TRY(find_in_extents(places, owner, place, found, &gap));
	if (gap && gap->sorted_entries < gap->entries.count)
		sort_entries(gap);
	if (gap)
		found->function = MAX(found->function, entry_before(gap, place.offset));
	return NULL;
}

/* For the place that has just been found, unless that is between functions. */
static struct tally_error *note_function(struct places *places, struct exact_place place)
{
	const struct known_file *file = &places->files.items[place.file];
	size_t index = places->last.extent;
	struct image *image;
	bool has_lines = true;

	if (index + 1 >= file->extents.count ||
	    !(file->extents.items[index].traits & EXTENT_IS_FUNCTION))
		return NULL;

	uint64_t end = file->extents.items[index + 1].start;

	place.offset = place.function;
	if (places->options->only_by_line) {
		TRY(image_of(places, place.file, &image));
		TRY(image_may_have_lines(image, place.function, end, &has_lines));
	}
	places->function = (struct last_function){ places->last.file, place, end, !has_lines };
	return NULL;
}

static bool is_in_function(const struct last_function *function, struct book_place place)
{
	return place.file == function->file && place.offset >= function->start.offset &&
	       place.offset < function->end;
}

/* A large program without lines would have a million rows, only for them to be added up. */
struct tally_error *places_find_own(struct places *places, struct place_owner owner,
				    struct book_place place, struct exact_place *found)
{
	if (!is_in_function(&places->function, place)) {
		TRY(places_find(places, owner, place, found));
		TRY(note_function(places, *found));
		if (!is_in_function(&places->function, place))
			return NULL;
	}
	*found = places->function.start;
	if (!places->function.is_whole)
		found->offset = place.offset;
	return NULL;
}

struct tally_error *places_name(struct places *places, struct place_owner owner,
				struct book_place place, const char **name)
{
	const struct symbol *symbol;
	struct image *image;
	size_t number;

	TRY(find_file(places, owner, place.file, &number));
	TRY(image_of(places, number, &image));
	TRY(image_symbol_at(image, place.offset, &symbol));
	*name = symbol ? symbol->raw_name : NULL;
	return NULL;
}

void places_free(struct places *places)
{
	array_for_each(file, &places->files) {
		array_free(&file->extents);
		array_free(&file->entries);
	}
	array_free(&places->files);
	intern_free(&places->numbers);
}
