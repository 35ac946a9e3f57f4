#include "symbol/functions/function_search.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "base/nearest.h"
#include "symbol/functions/function_names.h"
#include "symbol/image.h"

/*
 * Holding all that was typed counts as a little over one edit; lying in a library, as half of one.
 */
enum {
	EDIT_COST = 100
};

struct visit {
	struct function_search *search;
	struct image *image;
	symbol_list *matches;
	size_t length; /* of the name that is sought */
};

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* A symbol version, or the mark of a copy that callers enter in place of the original. */
static bool is_decoration(const char *suffix)
{
	static const char *const marks[] = { "@",      ".constprop.", ".isra.",       ".lto_priv.",
					     ".llvm.", ".__uniq.",    ".specialized." };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (starts_with(suffix, marks[i]))
			return true;
	return !suffix[0];
}

static bool spells(const struct visit *visit, const char *name)
{
	return starts_with(name, visit->search->name) && is_decoration(name + visit->length);
}

static bool is_match(const struct visit *visit, const struct symbol *symbol)
{
	if (!strcmp(symbol->raw_name, visit->search->name))
		return true;
	/* These are pieces split off a function: reaching one is no new call. */
	return (spells(visit, symbol->raw_name) || spells(visit, symbol->name)) &&
	       !strstr(symbol->raw_name, ".cold") && !strstr(symbol->raw_name, ".part.");
}

/* SIZE_MAX for a name that is no help. */
static size_t distance_to(const struct visit *visit, const char *name)
{
	size_t length = strlen(name), allowed = MAX(visit->length / 3, 1);
	size_t difference = MAX(length, visit->length) - MIN(length, visit->length);
	size_t edits = difference <= allowed ? edit_distance(visit->search->name, name) : SIZE_MAX;
	size_t distance = edits <= allowed ? edits * EDIT_COST : SIZE_MAX;

	if (strcasestr(name, visit->search->name))
		distance = MIN(distance, EDIT_COST + MIN(difference, EDIT_COST / 2));
	if (distance == SIZE_MAX)
		return SIZE_MAX;
	return distance + (visit->search->images_searched ? EDIT_COST / 2 : 0);
}

static void suggest(const struct visit *visit, const char *name)
{
	struct suggestion *nearest = visit->search->nearest;
	struct suggestion offer = { name, distance_to(visit, name) };

	if (offer.distance == SIZE_MAX || !strcmp(name, visit->search->name))
		return;
	for (size_t i = 0; i < SUGGESTION_LIMIT; i++) {
		if (nearest[i].name && !strcmp(nearest[i].name, name))
			return;
		if (!nearest[i].name || offer.distance < nearest[i].distance) {
			memmove(nearest + i + 1, nearest + i,
				(SUGGESTION_LIMIT - 1 - i) * sizeof(offer));
			nearest[i] = offer;
			return;
		}
	}
}

/*
 * An ifunc such as memcpy picks a function to suit the CPU. If this process has the same library,
 * it has made the same choice. RTLD_NOLOAD never runs another library's code.
 */
static bool find_chosen_function(struct image *image, const char *name, uint64_t *position)
{
	void *library = dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *map;

	if (!library)
		return false;

	void *chosen = dlsym(library, name);
	bool found = chosen && !dlinfo(library, RTLD_DI_LINKMAP, &map) &&
		     elf_file_offset_of(&image->file, (uintptr_t)chosen - map->l_addr, position);

	dlclose(library);
	return found;
}

/* A stripped library has no symbol for the chosen function, so one is made up. */
static struct tally_error *add_chosen_function(struct visit *visit, const struct symbol *resolver)
{
	const struct symbol *chosen;
	uint64_t position;

	if (!find_chosen_function(visit->image, visit->search->name, &position)) {
		visit->search->is_unresolved = true;
		return NULL;
	}
	TRY(image_symbol_at(visit->image, position, &chosen));
	if (chosen && chosen->start == position)
		return array_push(visit->matches, chosen);

	struct symbol *made = arena_alloc(&visit->image->symbolizer->arena, sizeof(*made));

	if (!made)
		return error_no_memory();
	*made = (struct symbol){ position, position, resolver->raw_name, resolver->name };
	return array_push(visit->matches, made);
}

static struct tally_error *consider(void *context, const struct symbol *symbol)
{
	struct visit *visit = context;

	if (is_match(visit, symbol))
		return symbol->is_resolver ? add_chosen_function(visit, symbol)
					   : array_push(visit->matches, symbol);
	if (!visit->search->found && !visit->matches->count)
		suggest(visit, symbol->name);
	return NULL;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE((*(const struct symbol *const *)a)->start,
		       (*(const struct symbol *const *)b)->start);
}

struct tally_error *function_search_in(struct function_search *search, struct image *image,
				       symbol_list *matches)
{
	struct visit visit = { search, image, matches, strlen(search->name) };
	size_t kept = 0;

	matches->count = 0;
	TRY(image_each_function(image, consider, &visit));
	array_sort(matches, compare_starts);
	array_for_each(match, matches)
		if (!kept || (*match)->start != matches->items[kept - 1]->start)
			matches->items[kept++] = *match;
	matches->count = kept;
	search->found |= kept > 0;
	if (!search->images_searched++ && image_is_stripped(image))
		search->stripped_program = image->path;
	return NULL;
}

struct tally_error *function_search_failure(const struct function_search *search, const char *where)
{
	AUTO_TEXT struct text remedy = { 0 };
	struct tally_error *error =
		search->is_unresolved
			? error_input("'%s' is an ifunc: name the function that it chooses",
				      search->name)
			: error_input("there is no function '%s' in %s", search->name, where);

	for (size_t i = 0; i < SUGGESTION_LIMIT && search->nearest[i].name; i++)
		text_printf(&remedy, "%s'%s'",
			    i ? ", " : "the nearest names: ", search->nearest[i].name);
	if (!remedy.length)
		text_append_string(&remedy, "a function that was always inlined has no symbol");
	if (search->stripped_program)
		text_printf(
			&remedy,
			"; '%s' is stripped, so build it with symbols or install its debug file",
			search->stripped_program);
	return error_with_remedy(error, "%s", text_string(&remedy));
}
