/* A trie with a level for each byte of the head. No head is the start of another. */
#include "soft/x86_64/decode_memo.h"

#include "soft/x86_64/runtime.h"

enum {
	BYTE_VALUES = 256,
	SIB_BASES = 8,
	/* An edge is an index, plus one of these; 0 leads nowhere. */
	TO_BYTE_NODE = 0,
	TO_SIB_NODE = 1 << 14,
	TO_LEAF = 1 << 15,
};

static struct {
	uint16_t byte_node_count; /* besides the root */
	uint16_t sib_node_count;
	uint16_t leaf_count;
	struct instruction leaves[TO_LEAF];
	uint16_t sib_nodes[TO_SIB_NODE][SIB_BASES];
	uint16_t byte_nodes[TO_SIB_NODE][BYTE_VALUES];
} * memo;

bool memo_start(void)
{
	memo = memory_reserve(sizeof(*memo));
	return memo;
}

static uint16_t *edge_from(uint16_t node, uint8_t byte)
{
	return node < TO_SIB_NODE ? &memo->byte_nodes[node][byte]
				  : &memo->sib_nodes[node - TO_SIB_NODE][byte % SIB_BASES];
}

const struct instruction *memo_recall(const uint8_t *bytes)
{
	uint16_t node = 0;

	do
		node = *edge_from(node, *bytes++);
	while (node && node < TO_LEAF);
	return node ? &memo->leaves[node - TO_LEAF] : NULL;
}

void memo_remember(const uint8_t *bytes, size_t head_length, bool has_sib,
		   struct instruction instruction)
{
	uint16_t *edge = edge_from(0, bytes[0]);

	if (memo->byte_node_count + head_length >= TO_SIB_NODE ||
	    memo->sib_node_count == TO_SIB_NODE || memo->leaf_count == TO_LEAF)
		return;
	for (size_t i = 1; i < head_length; i++) {
		if (!*edge && has_sib && i + 1 == head_length)
			*edge = TO_SIB_NODE + memo->sib_node_count++;
		else if (!*edge)
			*edge = TO_BYTE_NODE + ++memo->byte_node_count;
		else if (*edge >= TO_LEAF)
			return;
		edge = edge_from(*edge, bytes[i]);
	}
	memo->leaves[memo->leaf_count] = instruction;
	*edge = TO_LEAF + memo->leaf_count++;
}
