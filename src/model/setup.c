#include "model/setup.h"

enum {
	SHORTEST_LINE = 16,
	LONGEST_LINE = 256,
	MOST_WAYS = 64,
	LARGEST_FIRST_LEVEL = 16 << 20,
	LARGEST_LAST_LEVEL = 1 << 30,
};

struct model_setup model_setup_usual(void)
{
	return (struct model_setup){ MODEL_NEWEST_VERSION,
				     { [CACHE_I1] = { 32 << 10, 8, 64 },
				       [CACHE_D1] = { 32 << 10, 8, 64 },
				       [CACHE_LL] = { 8 << 20, 16, 64 } } };
}

static bool is_power_of_two(uint32_t value)
{
	return value && !(value & (value - 1));
}

const char *cache_shape_fault(struct cache_shape shape, enum cache_level level)
{
	if (!is_power_of_two(shape.line) || shape.line < SHORTEST_LINE || shape.line > LONGEST_LINE)
		return "a line must be 16, 32, 64, 128 or 256 bytes";
	if (!shape.ways || shape.ways > MOST_WAYS)
		return "there must be 1 to 64 ways";
	if (level != CACHE_LL && shape.size > LARGEST_FIRST_LEVEL)
		return "a first-level cache holds at most 16 MiB";
	if (shape.size > LARGEST_LAST_LEVEL)
		return "the last-level cache holds at most 1 GiB";

	uint32_t set_bytes = shape.ways * shape.line;

	if (shape.size % set_bytes || !is_power_of_two(shape.size / set_bytes))
		return "the size must be the ways times the line times a power of two";
	return NULL;
}
