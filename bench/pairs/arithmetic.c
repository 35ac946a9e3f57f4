/* Dear instructions and library calls in place of cheap ones. */
#include <math.h>

#include "pairs.h"

enum {
	COUNT = 1024
};

static inline uint64_t sum_digits(uint64_t base)
{
	uint64_t sum = 0;

	for (uint64_t i = 0; i < 2000000; i++)
		for (uint64_t rest = i + UINT64_C(2000000000000000000); rest; rest /= base)
			sum += rest % base;
	return sum;
}

/* The compiler turns a division by a constant into a multiplication. */
static uint64_t digits_by_division(bool slow)
{
	return slow ? sum_digits(opaque(10)) : sum_digits(10);
}

static inline uint64_t walk_ring(const uint32_t *ring, uint32_t size)
{
	uint64_t sum = 0;

	for (uint32_t i = 0, at = 0; i < 60000000; i++) {
		at = (at + 7) % size;
		sum += ring[at];
	}
	return sum;
}

static uint64_t ring_modulo(bool slow)
{
	const uint32_t *ring = random_words(COUNT, 100);

	return slow ? walk_ring(ring, (uint32_t)opaque(COUNT)) : walk_ring(ring, COUNT);
}

APART static void multiply_all(double *out, const double *in, size_t count, double factor)
{
	for (size_t i = 0; i < count; i++)
		out[i] = in[i] * factor;
}

APART static void divide_all(double *out, const double *in, size_t count, double divisor)
{
	for (size_t i = 0; i < count; i++)
		out[i] = in[i] / divisor;
}

static uint64_t float_divide(bool slow)
{
	double *in = random_doubles(COUNT, 1000000), *out = random_doubles(COUNT, 1), sum = 0;

	for (int round = 0; round < 120000; round++) {
		if (slow)
			divide_all(out, in, COUNT, 3);
		else
			multiply_all(out, in, COUNT, 1.0 / 3);
		sum += out[round % COUNT];
	}
	return (uint64_t)(sum / 1000);
}

static inline uint64_t count_near(const double *x, const double *y, double radius, bool by_root)
{
	uint64_t near = 0;

	for (size_t i = 0; i < COUNT; i++) {
		double square = x[i] * x[i] + y[i] * y[i];

		near += by_root ? sqrt(square) < radius : square < radius * radius;
	}
	return near;
}

static uint64_t distance_root(bool slow)
{
	const double *x = random_doubles(COUNT, 1000), *y = random_doubles(COUNT, 1000);
	uint64_t near = 0;

	for (int round = 0; round < 70000; round++) {
		double radius = round % 1000 + 0.5;

		near += slow ? count_near(x, y, radius, true) : count_near(x, y, radius, false);
	}
	return near;
}

static inline double bell(double x, bool by_pow)
{
	return exp(-(by_pow ? pow(x, 4) : x * x * x * x));
}

static uint64_t libm_pow(bool slow)
{
	double area = 0;

	for (int i = 0; i < 10000000; i++)
		area += bell(i * 2e-7, slow);
	return (uint64_t)area;
}

/* A tone, by turning a point about the origin or by calling sin() for each sample. */
static uint64_t libm_sine(bool slow)
{
	const double step = 0.01, turn_x = cos(step), turn_y = sin(step);
	double x = 1, y = 0, energy = 0;

	for (int i = 0; i < 20000000; i++) {
		double sample = slow ? sin(i * step) : y, next_x = x * turn_x - y * turn_y;

		y = x * turn_y + y * turn_x;
		x = next_x;
		energy += sample * sample;
	}
	return (uint64_t)(energy / 10);
}

static uint64_t modular_power(bool slow)
{
	const uint64_t prime = opaque(INT32_MAX);
	uint64_t power = 1;

	if (slow)
		for (int i = 0; i < 40000000; i++)
			power = power * 48271 % prime;
	else
		for (int i = 0; i < 40000000; i++) {
			power *= 48271;
			power = (power & prime) + (power >> 31);
		}
	return power % prime;
}

static inline uint64_t count_in_buckets(uint32_t *buckets, uint32_t size, bool by_modulo)
{
	for (uint32_t key = 0; key < 60000000; key++) {
		uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);

		buckets[by_modulo ? hash % size : (hash >> 32) * size >> 32]++;
	}
	uint64_t total = 0;

	for (uint32_t i = 0; i < size; i++)
		total += buckets[i];
	return total;
}

static uint64_t bucket_modulo(bool slow)
{
	uint32_t size = (uint32_t)opaque(1021), *buckets = random_words(size, 1);

	return slow ? count_in_buckets(buckets, size, true)
		    : count_in_buckets(buckets, size, false);
}

const struct pair arithmetic_pairs[] = {
	{ "digits-by-division", digits_by_division },
	{ "ring-modulo", ring_modulo },
	{ "float-divide", float_divide },
	{ "distance-root", distance_root },
	{ "libm-pow", libm_pow },
	{ "libm-sine", libm_sine },
	{ "modular-power", modular_power },
	{ "bucket-modulo", bucket_modulo },
	{ 0 },
};
