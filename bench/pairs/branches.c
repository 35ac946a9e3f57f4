/* Branches that cannot be predicted. The inputs are too long for a predictor to learn. */
#include "pairs.h"

enum {
	COUNT = 256 * KIB
};

static uint8_t *inputs(unsigned limit, bool sorted)
{
	uint8_t *bytes = random_bytes(COUNT, limit);

	if (sorted)
		sort_bytes(bytes, COUNT);
	return bytes;
}

static uint64_t unsorted_filter(bool slow)
{
	const uint8_t *values = inputs(256, !slow);
	uint64_t sum = 0;

	for (int round = 0; round < 350; round++)
		for (size_t i = 0; i < COUNT; i++)
			if (values[i] >= 128) {
				KEEP_BRANCH();
				sum += values[i];
			}
	return sum;
}

static uint64_t branchy_compaction(bool slow)
{
	const uint8_t *values = inputs(256, false);
	uint8_t *kept = allocate(COUNT);
	uint64_t sum = 0;

	for (int round = 0; round < 350; round++) {
		size_t count = 0;

		if (slow) {
			for (size_t i = 0; i < COUNT; i++)
				if (values[i] < 80)
					kept[count++] = values[i];
		} else {
			for (size_t i = 0; i < COUNT; i++) {
				kept[count] = values[i];
				count += values[i] < 80;
			}
		}
		sum += count + kept[round];
	}
	return sum;
}

APART static uint64_t square_area(uint64_t side)
{
	return side * side;
}

APART static uint64_t triangle_area(uint64_t side)
{
	return side * side * 7 / 16;
}

APART static uint64_t circle_area(uint64_t side)
{
	return side * side * 201 / 256;
}

APART static uint64_t hexagon_area(uint64_t side)
{
	return side * side * 83 / 32;
}

/* A byte holds a shape's kind above its size. */
static uint64_t shuffled_calls(bool slow)
{
	static uint64_t (*const areas[])(uint64_t) = { square_area, triangle_area, circle_area,
						       hexagon_area };
	const uint8_t *shapes = inputs(256, !slow);
	uint64_t sum = 0;

	for (int round = 0; round < 120; round++)
		for (size_t i = 0; i < COUNT; i++)
			sum += areas[shapes[i] / 64](shapes[i] % 64);
	return sum;
}

/* The operations commute, so their order does not change the result. */
APART static uint64_t interpret(const uint8_t *program)
{
	uint64_t sum = 0, product = 1, bits = 0, shifted = 1;

	for (size_t i = 0; i < COUNT; i++)
		switch (program[i] / 32) {
		case 0:
			sum += program[i];
			break;
		case 1:
			sum -= 3;
			break;
		case 2:
			product *= 3;
			break;
		case 3:
			product *= program[i] | 1;
			break;
		case 4:
			bits ^= program[i];
			break;
		case 5:
			shifted = shifted << 1 | shifted >> 63;
			break;
		default:
			bits = ~bits;
		}
	return sum + product + bits + shifted;
}

static uint64_t switch_interpreter(bool slow)
{
	const uint8_t *program = inputs(224, !slow);
	uint64_t sum = 0;

	for (int round = 0; round < 130; round++)
		sum += interpret(program);
	return sum;
}

static inline size_t search(const uint32_t *keys, size_t count, uint32_t key, bool branchy)
{
	size_t low = 0;

	for (size_t half = count / 2; half; half /= 2)
		if (!branchy) {
			low += keys[low + half] <= key ? half : 0;
		} else if (keys[low + half] <= key) {
			KEEP_BRANCH();
			low += half;
		}
	return low;
}

static uint64_t branchy_search(bool slow)
{
	const size_t count = opaque(4096);
	uint32_t *keys = random_words(count, UINT32_MAX);
	uint64_t sum = 0;

	sort_words(keys, count);
	for (uint64_t i = 0; i < 5000000; i++)
		sum += slow ? search(keys, count, scramble(i), true)
			    : search(keys, count, scramble(i), false);
	return sum;
}

static uint64_t uneven_loops(bool slow)
{
	const uint8_t *lengths = inputs(8, !slow);
	const uint32_t *weights = random_words(8, 100);
	uint64_t sum = 0;

	for (int round = 0; round < 90; round++)
		for (size_t i = 0; i < COUNT; i++)
			for (size_t k = 0; k < lengths[i]; k++)
				sum += weights[k];
	return sum;
}

static inline unsigned class_of(unsigned letter)
{
	if (letter >= 'a' && letter <= 'z') {
		KEEP_BRANCH();
		return 1;
	}
	if (letter >= '0' && letter <= '9') {
		KEEP_BRANCH();
		return 2;
	}
	return 0;
}

static uint64_t classify_by_tests(bool slow)
{
	const uint8_t *text = inputs(128, false);
	uint8_t classes[256];
	uint64_t sum = 0;

	for (unsigned letter = 0; letter < 256; letter++)
		classes[letter] = (uint8_t)class_of(letter);
	for (int round = 0; round < 400; round++)
		if (slow)
			for (size_t i = 0; i < COUNT; i++)
				sum += class_of(text[i]);
		else
			for (size_t i = 0; i < COUNT; i++)
				sum += classes[text[i]];
	return sum;
}

static inline uint64_t count_common(const uint32_t *a, const uint32_t *b, size_t count,
				    bool branchy)
{
	uint64_t common = 0;

	for (size_t i = 0, j = 0; i < count && j < count;) {
		uint32_t left = a[i], right = b[j];

		if (!branchy) {
			common += left == right;
			i += left <= right;
			j += right <= left;
		} else if (left < right) {
			i++;
		} else if (right < left) {
			j++;
		} else {
			common++, i++, j++;
		}
	}
	return common;
}

static uint64_t branchy_intersection(bool slow)
{
	const size_t count = COUNT / 2;
	uint32_t *a = random_words(count, 8), *b = random_words(count, 8);
	uint64_t sum = 0;

	for (size_t i = 1; i < count; i++) {
		a[i] += a[i - 1] + 1;
		b[i] += b[i - 1] + 1;
	}
	for (int round = 0; round < 170; round++) {
		escape(a);
		sum += slow ? count_common(a, b, count, true) : count_common(a, b, count, false);
	}
	return sum;
}

const struct pair branch_pairs[] = {
	{ "unsorted-filter", unsorted_filter },
	{ "branchy-compaction", branchy_compaction },
	{ "shuffled-calls", shuffled_calls },
	{ "switch-interpreter", switch_interpreter },
	{ "branchy-search", branchy_search },
	{ "uneven-loops", uneven_loops },
	{ "classify-by-tests", classify_by_tests },
	{ "branchy-intersection", branchy_intersection },
	{ 0 },
};
