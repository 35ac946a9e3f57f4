#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	FIRST_BLOCK_SIZE = 1000, /* small enough for malloc's per-thread cache */
	LARGEST_BLOCK_SIZE = 64 * 1024,
};

struct arena_block {
	struct arena_block *next;
	size_t size;
	_Alignas(uint64_t) char bytes[];
};

static bool add_block(struct arena *arena, size_t least)
{
	size_t usual =
		arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
	size_t size = MAX(least, usual);
	struct arena_block *block = malloc(sizeof(*block) + size);

	if (!block)
		return false;
	block->next = arena->blocks;
	block->size = size;
	arena->blocks = block;
	arena->left = size;
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 4)
		return NULL;
	size = roundup(size, sizeof(uint64_t));
	if ((!arena->blocks || size > arena->left) && !add_block(arena, size))
		return NULL;

	char *memory = arena->blocks->bytes + arena->blocks->size - arena->left;

	arena->left -= size;
	return memset(memory, 0, size);
}

char *arena_strndup(struct arena *arena, const char *bytes, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return copy && length ? memcpy(copy, bytes, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_strndup(arena, string, strlen(string));
}

char **arena_copy_words(struct arena *arena, char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;

	char **copy = arena_alloc(arena, (count + 1) * sizeof(*copy));

	for (size_t i = 0; copy && i < count; i++)
		if (!(copy[i] = arena_strdup(arena, words[i])))
			return NULL;
	return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *formatted;

	va_start(arguments, format);
	int length = vasprintf(&formatted, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;

	char *copy = arena_strndup(arena, formatted, (size_t)length);

	free(formatted);
	return copy;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	arena->left = 0;
}
