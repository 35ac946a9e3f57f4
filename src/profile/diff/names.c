/* Names for frames that hold from one build to the next. */
#include "profile/diff/diff.h"
#include "symbol/functions/function_names.h"

#define PLT_SUFFIX "@plt"

struct tally_error *diff_keep(struct diff *diff, const char *string, const char **kept)
{
	size_t number;

	TRY(intern_add(&diff->strings, string, strlen(string), &number));
	*kept = diff->strings.keys.items[number].bytes;
	return NULL;
}

static bool is_generated(const struct dso *dso)
{
	return dso && (dso->kind == DSO_JIT || dso->kind == DSO_JITDUMP);
}

/* In Go, a dot follows a package's name. */
static bool has_clones(const struct code_point *point)
{
	return strpbrk(point->symbol->name, ".@") && !is_generated(point->dso) &&
	       !(point->dso->kind == DSO_FILE && image_is_go(point->dso->image));
}

static struct tally_error *name_frame(struct diff *diff, const struct profile_frame *frame,
				      struct common_name *name)
{
	const struct code_point *point = frame->point;
	AUTO_TEXT struct text whole = { 0 };

	if (!point)
		return diff_keep(diff, frame->name, &name->function);
	TRY(diff_keep(diff, is_generated(point->dso) ? "[JIT]" : point_dso_name(point),
		      &name->object));
	if (!point->symbol || !has_clones(point))
		return diff_keep(diff, point_symbol_name(point), &name->function);
	function_name_of_whole(point->symbol->name, &whole);
	if (strstr(point->symbol->name, PLT_SUFFIX))
		text_append_string(&whole, PLT_SUFFIX);
	return text_check(&whole) ?: diff_keep(diff, text_string(&whole), &name->function);
}

struct tally_error *diff_name_frames(struct diff *diff)
{
	for (struct diff_side *side = diff->sides; side < diff->sides + SIDE_COUNT; side++) {
		TRY(array_resize(&side->names, side->profile.frames.frames.count));
		for (uint32_t i = 0; i < side->names.count; i++)
			TRY(name_frame(diff, profile_frame(&side->profile, i),
				       &side->names.items[i]));
	}
	TRY(diff_pair_objects(diff));
	return diff_part_namesakes(diff);
}
