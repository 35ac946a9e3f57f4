/*
 * Functions of one object that share a name. They get a longer one only if that parts them within
 * a recording, so that a lone function still matches after its parameters or its file change.
 */
#include "profile/diff/diff.h"
#include "profile/srcline.h"
#include "symbol/functions/declaration.h"
#include "symbol/functions/function_names.h"

enum detail {
	WITH_PARAMETERS,
	WITH_FILE,
	WITH_FOLDER,
	DETAIL_COUNT
};

struct member {
	struct common_name *name;
	const struct code_point *point;
	enum side side;
	const char *longer; /* at the detail in hand; NULL if that is unknown */
};

static int compare_names(const void *left, const void *right)
{
	const struct common_name *a = ((const struct member *)left)->name;
	const struct common_name *b = ((const struct member *)right)->name;

	return COMPARE((uintptr_t)a->function, (uintptr_t)b->function)
		       ?: COMPARE((uintptr_t)a->object, (uintptr_t)b->object);
}

/* A cold part is no rival, and debug data is not worth reading for it. */
static bool has_rivals(const struct member *members, size_t count)
{
	const struct symbol *first[SIDE_COUNT] = { 0 };

	for (const struct member *member = members; member < members + count; member++) {
		const struct symbol *symbol = member->point->symbol;

		if (strstr(symbol->raw_name, ".cold"))
			continue;
		if (first[member->side] && first[member->side] != symbol)
			return true;
		first[member->side] = symbol;
	}
	return false;
}

static struct tally_error *append_file(const struct member *member, enum detail detail,
				       struct text *out)
{
	AUTO_TEXT struct text path = { 0 };
	const char *file, *name = member->name->function;

	TRY(image_declaring_file(member->point->dso->image, member->point->position, &file));
	if (!file)
		return NULL;
	source_path_simplify(file, &path);
	TRY(text_check(&path));

	const char *start = text_string(&path), *tail = start + path.length;

	for (int slashes = detail == WITH_FOLDER; tail > start && (tail[-1] != '/' || slashes--);)
		tail--;

	/* The file alone may have been added already. */
	const char *added = detail == WITH_FOLDER ? strstr(name, " [") : NULL;

	text_append(out, name, added ? (size_t)(added - name) : strlen(name));
	text_printf(out, " [%s]", tail);
	return NULL;
}

static struct tally_error *lengthen(struct diff *diff, struct member *member, enum detail detail)
{
	AUTO_TEXT struct text longer = { 0 };

	member->longer = NULL;
	if (detail != WITH_PARAMETERS)
		TRY(append_file(member, detail, &longer));
	else if (!function_name_with_parameters(member->point->symbol, &longer))
		text_append_string(&longer, member->name->function);
	TRY(text_check(&longer));
	return longer.length ? diff_keep(diff, longer.bytes, &member->longer) : NULL;
}

static struct tally_error *part(struct diff *diff, struct member *members, size_t count,
				enum detail detail)
{
	const char *first[SIDE_COUNT] = { 0 };
	bool parts_them = false;

	for (struct member *member = members; member < members + count; member++) {
		TRY(lengthen(diff, member, detail));
		if (!member->longer)
			return NULL;
		parts_them |= first[member->side] && first[member->side] != member->longer;
		first[member->side] = member->longer;
	}
	for (size_t i = 0; parts_them && i < count; i++)
		members[i].name->function = members[i].longer;
	return NULL;
}

struct tally_error *diff_part_namesakes(struct diff *diff)
{
	AUTO_ARRAY ARRAY(struct member) members = { 0 };

	for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
		for (uint32_t i = 0; i < diff->sides[side].names.count; i++) {
			const struct code_point *point =
				profile_frame(&diff->sides[side].profile, i)->point;

			if (point && point->symbol && !point->is_inlined &&
			    point->dso->kind == DSO_FILE &&
			    !strstr(point->symbol->raw_name, "@plt"))
				TRY(array_push(&members,
					       (struct member){ &diff->sides[side].names.items[i],
								point, side }));
		}
	}
	for (enum detail detail = WITH_PARAMETERS; detail < DETAIL_COUNT; detail++) {
		array_sort(&members, compare_names);
		for (size_t first = 0, end = 0; first < members.count; first = end) {
			while (end < members.count &&
			       !compare_names(&members.items[first], &members.items[end]))
				end++;
			if (has_rivals(members.items + first, end - first))
				TRY(part(diff, members.items + first, end - first, detail));
		}
	}
	return NULL;
}
