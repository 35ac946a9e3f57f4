/*
 * A treap of mappings that never overlap, in which spaces share subtrees. A node may be changed
 * only if every node from the root down to it has one owner; own_path() makes that so.
 */
#include "profile/track/space.h"

struct space_node {
	struct mapping mapping;
	struct space_node *lower, *higher;
	uint64_t rank; /* no child's is greater */
	size_t owners;
};

static struct space_node *hold(struct space_node *node)
{
	if (node)
		node->owners++;
	return node;
}

static void release(struct space_node *node)
{
	while (node && !--node->owners) {
		struct space_node *higher = node->higher;

		release(node->lower);
		free(node);
		node = higher;
	}
}

DEFINE_CLEANUP(release, struct space_node *)

/* The tree is shallow if ranks are as good as random, however regular the addresses are. */
static uint64_t rank_of(uint64_t start)
{
	for (int round = 0; round < 3; round++)
		start = (start ^ start >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	return start;
}

/* Leaves `node` NULL for a mapping that is empty. */
static struct tally_error *make_node(struct mapping mapping, struct space_node **node)
{
	if (mapping.start >= mapping.end || !mapping.dso)
		return NULL;
	*node = malloc(sizeof(**node));
	if (!*node)
		return error_no_memory();
	**node = (struct space_node){ mapping, .rank = rank_of(mapping.start), .owners = 1 };
	return NULL;
}

/* Copies the shared nodes among those that a split at `start` would visit. */
static struct tally_error *own_path(struct space_node **link, uint64_t start)
{
	for (; *link; link = (*link)->mapping.start < start ? &(*link)->higher : &(*link)->lower) {
		struct space_node *shared = *link;

		if (shared->owners == 1)
			continue;

		struct space_node *copy = malloc(sizeof(*copy));

		if (!copy)
			return error_no_memory();
		*copy = (struct space_node){ shared->mapping, hold(shared->lower),
					     hold(shared->higher), shared->rank, .owners = 1 };
		shared->owners--;
		*link = copy;
	}
	return NULL;
}

/* Parts a tree into the mappings that begin below `start`, and the rest. */
static void split(struct space_node *node, uint64_t start, struct space_node **below,
		  struct space_node **rest)
{
	while (node) {
		if (node->mapping.start < start) {
			*below = node;
			below = &node->higher;
			node = node->higher;
		} else {
			*rest = node;
			rest = &node->lower;
			node = node->lower;
		}
	}
	*below = *rest = NULL;
}

/* It changes only the edges that face each other, which are those that a split has cut. */
static struct space_node *join(struct space_node *low, struct space_node *high)
{
	struct space_node *root, **link = &root;

	while (low && high) {
		if (low->rank > high->rank) {
			*link = low;
			link = &low->higher;
			low = low->higher;
		} else {
			*link = high;
			link = &high->lower;
			high = high->lower;
		}
	}
	*link = low ?: high;
	return root;
}

struct tally_error *space_map(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return NULL;

	/* What is left of the mappings that its two ends fall in. */
	struct mapping head = *(space_find(space, mapping.start) ?: &mapping);
	struct mapping tail = *(space_find(space, mapping.end - 1) ?: &mapping);
	CLEANUP(release_p) struct space_node *first = NULL, *middle = NULL, *last = NULL;
	struct space_node *low, *covered, *high;

	head.end = mapping.start;
	tail.position += mapping.end - tail.start;
	tail.start = mapping.end;
	TRY(make_node(head, &first));
	TRY(make_node(mapping, &middle));
	TRY(make_node(tail, &last));
	TRY(own_path(&space->root, head.start));
	TRY(own_path(&space->root, mapping.end));
	split(space->root, head.start, &low, &high);
	split(high, mapping.end, &covered, &high);
	release(covered);
	space->root = join(join(low, TAKE(first)), join(TAKE(middle), join(TAKE(last), high)));
	return NULL;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct space_node *node = space->root;

	while (node && (address < node->mapping.start || address >= node->mapping.end))
		node = address < node->mapping.start ? node->lower : node->higher;
	return node ? &node->mapping : NULL;
}

const struct mapping *space_above(const struct space *space, uint64_t address)
{
	const struct mapping *above = NULL;

	for (const struct space_node *node = space->root; node;) {
		if (node->mapping.start > address)
			above = &node->mapping;
		node = node->mapping.start > address ? node->lower : node->higher;
	}
	return above;
}

struct space space_share(const struct space *space)
{
	return (struct space){ hold(space->root) };
}

void space_free(struct space *space)
{
	release(TAKE(space->root));
}
