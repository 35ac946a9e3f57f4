#include "list.h"

const struct node *list_make(void *memory, size_t count, size_t pitch, bool shuffled)
{
	const uint32_t *order = permutation(count, shuffled);
	char *bytes = memory;

	for (size_t i = 0; i < count; i++) {
		struct node *node = (void *)(bytes + order[i] * pitch);

		node->next = (void *)(bytes + order[i + 1 < count ? i + 1 : 0] * pitch);
		node->value = i;
	}
	return (void *)(bytes + order[0] * pitch);
}

uint64_t list_sum(const struct node *node, size_t steps)
{
	uint64_t sum = 0;

	for (; steps--; node = node->next)
		sum += node->value;
	return sum;
}
