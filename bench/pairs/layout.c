/* Arrays walked against the grain of the caches. */
#include "pairs.h"

APART static uint64_t sum_grid(const uint32_t *cells, size_t side, size_t outer, size_t inner)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < side; i++)
		for (size_t j = 0; j < side; j++)
			sum += cells[i * outer + j * inner];
	return sum;
}

static uint64_t sum_matrix(size_t side, size_t pitch, int rounds, bool by_columns)
{
	uint32_t *cells = allocate(side * pitch * sizeof(*cells));
	uint64_t sum = 0;

	for (size_t row = 0; row < side; row++)
		for (size_t column = 0; column < side; column++)
			cells[row * pitch + column] = (uint32_t)(row ^ column);
	while (rounds--)
		sum += by_columns ? sum_grid(cells, side, 1, pitch)
				  : sum_grid(cells, side, pitch, 1);
	return sum;
}

static uint64_t columns_of_4_mib(bool slow)
{
	return sum_matrix(1024, 1024, 100, slow);
}

static uint64_t columns_of_47_mib(bool slow)
{
	return sum_matrix(3500, 3500, 6, slow);
}

/* With a pitch of a power of two, a column's lines compete for a few sets. */
static uint64_t conflicting_pitch(bool slow)
{
	return sum_matrix(128, slow ? 1024 : 1024 + 16, 8000, true);
}

APART static void transpose(uint32_t *to, const uint32_t *from, size_t side, size_t tile)
{
	for (size_t top = 0; top < side; top += tile)
		for (size_t left = 0; left < side; left += tile)
			for (size_t row = top; row < top + tile; row++)
				for (size_t column = left; column < left + tile; column++)
					to[row * side + column] = from[column * side + row];
}

static uint64_t unblocked_transpose(bool slow)
{
	const size_t side = 1536;
	uint32_t *from = random_words(side * side, 1000), *to = allocate(side * side * sizeof(*to));

	for (int round = 0; round < 30; round++)
		transpose(to, from, side, slow ? side : 16);
	return checksum(to, side * side);
}

APART static void multiply_by_columns(double *c, const double *a, const double *b, size_t side)
{
	for (size_t i = 0; i < side; i++)
		for (size_t j = 0; j < side; j++) {
			double sum = 0;

			for (size_t k = 0; k < side; k++)
				sum += a[i * side + k] * b[k * side + j];
			c[i * side + j] = sum;
		}
}

APART static void multiply_by_blocks(double *c, const double *a, const double *b, size_t side)
{
	const size_t block = 32;

	for (size_t first = 0; first < side; first += block)
		for (size_t i = 0; i < side; i++)
			for (size_t k = first; k < first + block; k++) {
				double factor = a[i * side + k];

				for (size_t j = 0; j < side; j++)
					c[i * side + j] += factor * b[k * side + j];
			}
}

static uint64_t unblocked_product(bool slow)
{
	const size_t side = 512, count = side * side;
	double *a = random_doubles(count, 10), *b = random_doubles(count, 10);
	double *c = random_doubles(count, 1), sum = 0;

	(slow ? multiply_by_columns : multiply_by_blocks)(c, a, b, side);
	for (size_t i = 0; i < count; i++)
		sum += c[i];
	return (uint64_t)sum;
}

APART static uint64_t sum_strided(const uint32_t *words, size_t count, size_t stride)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += words[i * stride];
	return sum;
}

/* One field of records that fill a line each, or that field in an array of its own. */
static uint64_t array_of_structs(bool slow)
{
	const size_t count = 768 * KIB, stride = slow ? LINE / sizeof(uint32_t) : 1;
	uint32_t *fields = allocate(count * stride * sizeof(*fields));
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		fields[i * stride] = scramble(i);
	for (int round = 0; round < 150; round++)
		sum += sum_strided(fields, count, stride);
	return sum;
}

/* Sixteen interleaved channels, summed in one pass or in a pass each. */
static uint64_t pass_per_channel(bool slow)
{
	const size_t count = 4 * MIB, stride = slow ? 16 : 1;
	const uint32_t *samples = random_words(count, 1000);
	uint64_t sum = 0;

	for (int round = 0; round < 40; round++)
		for (size_t channel = 0; channel < stride; channel++)
			sum += sum_strided(samples + channel, count / stride, stride);
	return sum;
}

APART static void scatter(uint32_t *counters, uint32_t mask)
{
	for (uint64_t i = 0; i < 40000000; i++)
		counters[scramble(i) & mask]++;
}

/* Sharded counters, in a table that fits the first level or in one of 8 MiB. */
static uint64_t oversized_table(bool slow)
{
	const size_t count = 2 * MIB;
	uint32_t *counters = random_words(count, 1);

	scatter(counters, (uint32_t)(slow ? count : 4 * KIB) - 1);
	return sum_strided(counters, count, 1);
}

const struct pair layout_pairs[] = {
	{ "columns-of-4-mib", columns_of_4_mib },
	{ "conflicting-pitch", conflicting_pitch },
	{ "unblocked-transpose", unblocked_transpose },
	{ "columns-of-47-mib", columns_of_47_mib },
	{ "array-of-structs", array_of_structs },
	{ "unblocked-product", unblocked_product },
	{ "oversized-table", oversized_table },
	{ "pass-per-channel", pass_per_channel },
	{ 0 },
};
