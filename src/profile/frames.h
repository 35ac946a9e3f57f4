/*
 * Frames: places merged as far as a report allows, which is by function, or by source line within
 * one. Stacks of frames repeat far more than stacks of addresses. All zeroes is an empty table.
 */
#pragma once

#include "base/text.h"
#include "profile/tracker.h"

struct frame {
	const struct place *place; /* the first that was seen of it; NULL for a label alone */
	const char *name;          /* the function's, or else its position in hex */
	const char *label;         /* in a flame graph: the name, or else "[object]" */
	const char *line;          /* if the table has lines */
	/* The first frame that has the same function, or label. Equal lines are equal pointers. */
	uint32_t same_function, same_label;
};

struct frame_table {
	bool with_lines;
	ARRAY(struct frame) frames;
	ARRAY(uint32_t) of_place; /* a frame's number plus one, or 0 */
	struct first_frames {
		struct intern keys;
		ARRAY(uint32_t) frames;
	} by_identity, by_function, by_label;
	struct intern strings;
};

MUST_CHECK struct tally_error *frame_add_place(struct frame_table *table, const struct place *place,
					       uint32_t *frame);

static inline struct tally_error *frame_of_place(struct frame_table *table,
						 const struct place *place, uint32_t *frame)
{
	if (place->number >= table->of_place.count || !table->of_place.items[place->number])
		return frame_add_place(table, place, frame);
	*frame = table->of_place.items[place->number] - 1;
	return NULL;
}

/* A frame that stands for a command, at the root of its stacks. `label` must outlive the table. */
MUST_CHECK struct tally_error *frame_of_label(struct frame_table *table, const char *label,
					      uint32_t *frame);

void frame_table_free(struct frame_table *table);
