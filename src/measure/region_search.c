#include "measure/region_search.h"

#include <string.h>

#include "base/clock.h"
#include "base/wildcard.h"
#include "soft/host/sampling.h"
#include "symbol/functions/function_names.h"

#define INLINED                                                                              \
	"a call that the compiler has inlined or dropped cannot be seen: make the function " \
	"noinline, or use the marks of <tally/region.h>"

/* Files are mapped in bursts, so the answers come quickly after one and then ever more slowly. */
#define SHORTEST_QUIET_NS (NS_PER_MS / 10)
#define LONGEST_QUIET_NS (8 * NS_PER_MS)

struct match {
	uint64_t offset;
	size_t pattern;
	const char *name;
	bool is_resolver;
};

struct file_search {
	struct region_search *search;
	ARRAY(struct match) matches;
	struct arena strings;
};

static void file_search_free(struct file_search *file)
{
	array_free(&file->matches);
	arena_free(&file->strings);
}

/* A name that the pattern fits but for its namespace is likelier than any typo. */
static void suggest(struct sought_pattern *pattern, const char *name)
{
	const char *colon = strrchr(name, ':') ?: strrchr(name, '.');

	if (!colon || !wildcard_matches(pattern->text, colon + 1) ||
	    strlen(name) >= NEAREST_NAME_LIMIT) {
		nearest_offer(&pattern->nearest, name);
	} else if (pattern->nearest.distance || !*pattern->nearest.name) {
		memcpy(pattern->nearest.name, name, strlen(name) + 1);
		pattern->nearest.distance = 0;
	}
}

/* `full` keeps that name for the next pattern. */
static bool fits_with_parameters(const char *pattern, const struct symbol *symbol,
				 struct text *full)
{
	return strchr(pattern, '(') &&
	       (full->length || function_name_with_parameters(symbol, full)) &&
	       wildcard_matches(pattern, text_string(full));
}

/* A pattern with parameters tells overloads apart, and so do the names of its regions. */
static struct tally_error *consider(void *context, const struct symbol *symbol, const char *name)
{
	struct file_search *file = context;
	AUTO_TEXT struct text full = { 0 };

	for (size_t i = 0; i < file->search->patterns.count; i++) {
		struct sought_pattern *pattern = &file->search->patterns.items[i];
		const char *fitting = name;

		if (!wildcard_matches(pattern->text, name) &&
		    strcmp(pattern->text, symbol->raw_name)) {
			if (!pattern->names.keys.count)
				suggest(pattern, name);
			if (!fits_with_parameters(pattern->text, symbol, &full))
				continue;
			fitting = text_string(&full);
		}
		fitting = arena_strdup(&file->strings, fitting);
		if (!fitting)
			return error_no_memory();
		TRY(array_push(&file->matches,
			       (struct match){ symbol->start, i, fitting, symbol->is_resolver }));
	}
	return text_check(&full);
}

static int shortest_name_first(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(a->pattern, b->pattern) ?:
	       COMPARE(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

/* A path that comes again is of a file that has been replaced, so its old symbols must go. */
static struct tally_error *open_image(struct region_search *search, const char *path,
				      struct image **image)
{
	size_t known = search->paths.keys.count, number;

	TRY(intern_add(&search->paths, path, strlen(path), &number));
	if (number < known) {
		symbolizer_close(TAKE(search->symbolizer));
		TRY(symbolizer_open(NULL, &search->symbolizer));
	}
	TRY(symbolizer_file(search->symbolizer, path, NULL, image));
	if (!search->stripped && *path == '/' && !strstr(basename(path), ".so") &&
	    image_is_stripped(*image))
		search->stripped = search->paths.keys.items[number].bytes;
	return NULL;
}

/* Of a function's aliases, each pattern takes one. */
static struct tally_error *find_in_file(void *context, const char *path, soft_region_starts *starts)
{
	CLEANUP(file_search_free) struct file_search file = { context };
	struct image *image;
	size_t number;

	file.search->quiet_ns = SHORTEST_QUIET_NS;
	TRY(open_image(file.search, path, &image));
	TRY(image_each_entry(image, consider, &file));
	array_sort(&file.matches, shortest_name_first);
	array_for_each(match, &file.matches) {
		struct intern *names = &file.search->patterns.items[match->pattern].names;

		if (match > file.matches.items && match->offset == match[-1].offset &&
		    match->pattern == match[-1].pattern)
			continue;
		TRY(intern_add(names, match->name, strlen(match->name), &number));
		TRY(array_push(starts, (struct soft_region_start){
					       match->offset, names->keys.items[number].bytes,
					       match->is_resolver, image_is_go(image) }));
	}
	return NULL;
}

struct tally_error *region_search_begin(struct region_search *search, struct soft_pmu *pmu)
{
	array_for_each(text, &search->choice->patterns)
		TRY(array_push(&search->patterns,
			       (struct sought_pattern){ *text, .nearest = nearest_to(*text) }));
	if (search->patterns.count)
		soft_pmu_find_regions(pmu, find_in_file, search);
	search->quiet_ns = SHORTEST_QUIET_NS;
	return symbolizer_open(NULL, &search->symbolizer);
}

struct tally_error *region_search_tend(struct region_search *search, struct soft_pmu *pmu,
				       uint64_t *deadline)
{
	if (!search->patterns.count)
		return NULL;
	search->quiet_ns = MIN(search->quiet_ns + search->quiet_ns / 4, LONGEST_QUIET_NS);
	TRY(soft_pmu_drain(pmu, NULL, NULL));

	uint64_t due = monotonic_ns() + search->quiet_ns;

	*deadline = MIN(*deadline, due);
	return NULL;
}

static bool has_run(const struct sought_pattern *pattern, const soft_regions *ran)
{
	size_t number;

	array_for_each(region, ran)
		if (wildcard_matches(pattern->text, region->name) ||
		    intern_find(&pattern->names, region->name, strlen(region->name), &number))
			return true;
	return false;
}

static struct tally_error *explain_absence(const struct region_search *search,
					   const struct sought_pattern *pattern)
{
	AUTO_TEXT struct text remedy = { 0 };

	if (pattern->names.keys.count)
		return error_with_remedy(
			error_input("--region '%s' matches '%s'%s, which the command never called",
				    pattern->text, pattern->names.keys.items[0].bytes,
				    pattern->names.keys.count > 1 ? " and others" : ""),
			INLINED);
	if (*pattern->nearest.name)
		text_printf(&remedy, "did you mean '%s'? Otherwise, ", pattern->nearest.name);
	text_append_string(&remedy,
			   "a pattern must fit the whole name, with its namespace; " INLINED);
	if (search->stripped)
		text_printf(&remedy,
			    "; '%s' is stripped, so keep its symbols if the function is there",
			    search->stripped);
	return error_with_remedy(
		error_input("--region '%s' matches no function of the command or its libraries",
			    pattern->text),
		"%s", text_string(&remedy));
}

struct tally_error *region_search_judge(const struct region_search *search, const soft_regions *ran)
{
	for (size_t i = 0; i < search->choice->required; i++)
		if (!has_run(&search->patterns.items[i], ran))
			return explain_absence(search, &search->patterns.items[i]);
	if (ran->count || !search->choice->needs_some)
		return NULL;
	return error_with_remedy(
		error_input("--marks was given, and the command passed no mark"),
		"mark regions with <tally/region.h>, or name functions with --region");
}

static int is_named(const void *name, const void *region)
{
	return strcmp(name, ((const struct soft_region *)region)->name);
}

struct tally_error *region_search_list_idle(const struct region_search *search,
					    const soft_regions *ran, string_list *names)
{
	array_for_each(pattern, &search->patterns)
		array_for_each(key, &pattern->names.keys)
			if (!ran->count || !bsearch(key->bytes, ran->items, ran->count,
						    sizeof(*ran->items), is_named))
				TRY(array_push(names, key->bytes));
	return NULL;
}

void region_search_free(struct region_search *search)
{
	array_for_each(pattern, &search->patterns)
		intern_free(&pattern->names);
	array_free(&search->patterns);
	symbolizer_close(TAKE(search->symbolizer));
	intern_free(&search->paths);
	search->stripped = NULL;
}
