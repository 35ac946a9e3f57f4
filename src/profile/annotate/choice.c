#include "profile/annotate/choice.h"

#include <string.h>

#include "base/nearest.h"

#include "symbol/functions/function_names.h"

static bool is_in_dsos(const struct hot_function *function, const struct sample_filter *filter)
{
	return filter_judge_code(filter, &(struct code_point){ function->dso }) == FILTER_CHOSEN;
}

typedef struct tally_error *matcher(const struct hot_code *code,
				    const struct hot_function *function, const char *wanted,
				    bool *matches);

static struct tally_error *match_name(const struct hot_code *code,
				      const struct hot_function *function, const char *wanted,
				      bool *matches)
{
	const struct symbol *symbol = function->symbol;
	AUTO_TEXT struct text whole = { 0 }, signature = { 0 };

	(void)code;
	*matches = !strcmp(function->name, wanted);
	if (*matches || !symbol)
		return NULL;
	function_name_of_whole(symbol->name, &whole);
	function_name_with_parameters(symbol, &signature);
	*matches = !strcmp(symbol->raw_name, wanted) || !strcmp(text_string(&whole), wanted) ||
		   !strcmp(text_string(&signature), wanted) ||
		   (function->dso->image &&
		    !strcmp(image_shortest_alias(function->dso->image, symbol), wanted));
	return text_check(&whole) ?: text_check(&signature);
}

static struct tally_error *match_inlined(const struct hot_code *code,
					 const struct hot_function *function, const char *wanted,
					 bool *matches)
{
	*matches = false;
	if (!function->symbol || function->dso->kind != DSO_FILE)
		return NULL;
	for (size_t i = 0; i < function->spots.count && !*matches; i++) {
		const struct symbol *inlined;
		size_t count;

		TRY(image_inlines_at(function->dso->image,
				     code->spots.items[function->spots.items[i]].position, &inlined,
				     &count));
		while (count--)
			*matches |= !strcmp(inlined[count].name, wanted);
	}
	return NULL;
}

static struct tally_error *gather(const struct hot_code *code, const struct function_choice *choice,
				  const struct sample_filter *filter, matcher *match,
				  hot_functions *chosen)
{
	array_for_each(function, &code->ranked) {
		bool matches = is_in_dsos(*function, filter);

		if (matches && choice->symbol)
			TRY(match(code, *function, choice->symbol, &matches));
		if (matches)
			TRY(array_push(chosen, *function));
	}
	return NULL;
}

static struct tally_error *no_such_function(const struct hot_code *code,
					    const struct function_choice *choice,
					    const struct sample_filter *filter)
{
	struct nearest nearest = nearest_to(choice->symbol);

	array_for_each(function, &code->ranked)
		if (is_in_dsos(*function, filter))
			nearest_offer(&nearest, (*function)->name);
	return nearest_suggest(&nearest,
			       error_input("the recording has no %s in a function named '%s'%s",
					   code->is_exact ? "costs" : "samples", choice->symbol,
					   choice->dsos ? " in those objects" : ""),
			       "'tally report --no-children' lists the functions that have some");
}

struct tally_error *hot_code_choose(const struct hot_code *code,
				    const struct function_choice *choice, hot_functions *chosen)
{
	CLEANUP(filter_free) struct sample_filter filter = { 0 };

	TRY(filter_parse(&filter, &(struct filter_options){ .dsos = choice->dsos }));
	TRY(gather(code, choice, &filter, match_name, chosen));
	if (choice->symbol && !chosen->count)
		TRY(gather(code, choice, &filter, match_inlined, chosen));
	if (choice->symbol && !chosen->count)
		return no_such_function(code, choice, &filter);
	while (chosen->count && (*array_last(chosen))->percent < choice->least_percent)
		chosen->count--;
	return NULL;
}
