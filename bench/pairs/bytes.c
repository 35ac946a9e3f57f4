/* More bytes moved, often by the same few instructions. */
#include <string.h>

#include "pairs.h"

/* What libc's memcpy() and memset() do with large sizes, on processors where that is quick. */
static inline void string_copy(void *to, const void *from, size_t bytes)
{
#ifdef __x86_64__
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#else
	escape(memcpy(to, from, bytes));
#endif
}

static inline void string_clear(void *to, size_t bytes)
{
#ifdef __x86_64__
	__asm__ volatile("rep stosb" : "+D"(to), "+c"(bytes) : "a"(0) : "memory");
#else
	escape(memset(to, 0, bytes));
#endif
}

/* Only the start of the buffer is in use. */
static uint64_t copy_whole_buffer(bool slow)
{
	const size_t size = 128 * KIB, used = size / 8, bytes = opaque(slow ? size : used);
	uint8_t *from = random_bytes(size, 256), *to = allocate(size);
	uint64_t sum = 0;

	for (size_t round = 0; round < 130000; round++) {
		memcpy(to, from, bytes);
		sum += to[round % used];
	}
	return sum;
}

static uint64_t clear_whole_table(bool slow)
{
	const size_t size = 64 * KIB, used = size / 16, bytes = opaque(slow ? size : used);
	uint8_t *seen = allocate(size);
	uint64_t repeats = 0;

	for (uint64_t round = 0; round < 300000; round++) {
		memset(seen, 0, bytes);
		for (uint64_t i = 0; i < 64; i++)
			repeats += seen[scramble(round * 64 + i) % used]++;
	}
	return repeats;
}

static uint64_t rep_clear_more(bool slow)
{
	const size_t size = 32 * KIB, used = size / 4;
	uint8_t *frame = allocate(size);
	uint64_t sum = 0;

	for (size_t round = 0; round < 600000; round++) {
		string_clear(frame, slow ? size : used);
		sum += ++frame[round % used];
	}
	return sum;
}

static uint64_t rep_copy_more(bool slow)
{
	const size_t size = MIB, used = size / 4;
	uint8_t *from = random_bytes(size, 256), *to = allocate(size);
	uint64_t sum = 0;

	for (size_t round = 0; round < 8000; round++) {
		string_copy(to, from, slow ? size : used);
		sum += to[round];
	}
	return sum;
}

/* A `rep` takes a while to start. */
static uint64_t rep_small_copies(bool slow)
{
	uint8_t *from = random_bytes(PAGE, 256), *to = (uint8_t *)allocate(PAGE) + PAGE / 2;
	uint64_t sum = 0;

	for (size_t i = 0; i < 35000000; i++) {
		size_t offset = i % 32 * 40;

		if (slow)
			string_copy(to + offset, from + offset, 40);
		else
			escape(memcpy(to + offset, from + offset, 40));
		sum += from[offset];
	}
	return sum + to[99];
}

/* Taking a queue's first item by moving the others down, or by moving its head up. */
static uint64_t shift_queue(bool slow)
{
	const uint32_t length = (uint32_t)opaque(128);
	uint32_t *queue = random_words(length, 1000);
	uint64_t sum = 0;

	for (uint32_t i = 0; i < 25000000; i++) {
		uint32_t head = slow ? 0 : i & (length - 1);

		sum += queue[head];
		if (slow)
			memmove(queue, queue + 1, (length - 1) * sizeof(*queue));
		queue[slow ? length - 1 : head] = scramble(i);
	}
	return sum;
}

struct settings {
	uint64_t values[64];
};

APART static uint64_t look_up_in_copy(struct settings settings, uint64_t key)
{
	return settings.values[scramble(key) % 64];
}

APART static uint64_t look_up_in_place(const struct settings *settings, uint64_t key)
{
	return settings->values[scramble(key) % 64];
}

static uint64_t struct_by_value(bool slow)
{
	const struct settings *settings = (void *)random_bytes(sizeof(*settings), 256);
	uint64_t sum = 0;

	for (uint64_t key = 0; key < 20000000; key++)
		sum += slow ? look_up_in_copy(*settings, key) : look_up_in_place(settings, key);
	return sum;
}

/* Appending a word by searching for the end of the text again. */
static uint64_t rescan_string(bool slow)
{
	char *text = allocate(4 * PAGE);
	uint64_t total = 0;

	for (int round = 0; round < 20000; round++) {
		char *end = text;

		*text = 0;
		for (uint64_t i = 0; i < 500; i++)
			end = stpcpy(slow ? text + strlen(text) : end,
				     &"a few words"[opaque(i % 4)]);
		total += end - text;
	}
	return total;
}

const struct pair byte_pairs[] = {
	{ "copy-whole-buffer", copy_whole_buffer },
	{ "clear-whole-table", clear_whole_table },
	{ "rep-clear-more", rep_clear_more },
	{ "rep-copy-more", rep_copy_more },
	{ "rep-small-copies", rep_small_copies },
	{ "shift-queue", shift_queue },
	{ "rescan-string", rescan_string },
	{ "struct-by-value", struct_by_value },
	{ 0 },
};
