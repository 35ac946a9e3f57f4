#include "event/geometry.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

const char *cache_level_name(enum cache_level level)
{
	static const char *const names[] = {
		[CACHE_I1] = "I1",
		[CACHE_D1] = "D1",
		[CACHE_LL] = "LL",
	};

	return names[level];
}

/* Takes a unit off the end of a size, and gives its power of two. */
static unsigned take_unit(const char *text, size_t *length)
{
	static const char *const units[] = { "KiB", "KB", "K", "MiB", "MB", "M", "GiB", "GB", "G" };

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		size_t letters = strlen(units[i]);

		if (*length > letters &&
		    !strncasecmp(text + *length - letters, units[i], letters)) {
			*length -= letters;
			return 10 * (unsigned)(1 + i / 3);
		}
	}
	return 0;
}

/* A number too large for the field is kept as the largest, which no cache allows either. */
static bool take_field(const char **text, char ending, bool is_size, uint32_t *field)
{
	size_t whole = strcspn(*text, ","), length = whole;
	unsigned shift = is_size ? take_unit(*text, &length) : 0;
	uint64_t number;

	if ((*text)[whole] != ending || !parse_typed_unsigned(*text, length, &number))
		return false;
	*field = number > UINT32_MAX >> shift ? UINT32_MAX : (uint32_t)(number << shift);
	*text += whole + !!ending;
	return true;
}

struct tally_error *cache_shape_parse(const char *text, enum cache_level level,
				      struct cache_shape *shape)
{
	const char *rest = text, *fault = "give SIZE,WAYS,LINE, such as 32768,8,64 or 32K,8,64";

	if (take_field(&rest, ',', true, &shape->size) &&
	    take_field(&rest, ',', false, &shape->ways) &&
	    take_field(&rest, '\0', false, &shape->line))
		fault = cache_shape_fault(*shape, level);
	if (!fault)
		return NULL;
	return error_with_remedy(error_input("--%s cannot be '%s'", cache_level_name(level), text),
				 "%s", fault);
}

struct shape_spelling cache_shape_spell(struct cache_shape shape)
{
	struct shape_spelling spelling;

	snprintf(spelling.text, sizeof(spelling.text), "%u,%u,%u", shape.size, shape.ways,
		 shape.line);
	return spelling;
}

void cache_options_format(const struct model_setup *model, const struct model_setup *other,
			  struct text *out)
{
	for (enum cache_level level = 0; level < CACHE_LEVEL_COUNT; level++) {
		const struct cache_shape *shape = &model->caches[level];

		if (!other || memcmp(shape, &other->caches[level], sizeof(*shape)))
			text_printf(out, " --%s=%s", cache_level_name(level),
				    cache_shape_spell(*shape).text);
	}
}
