#include "profile/frames.h"

#include <inttypes.h>

#include "profile/srcline.h"

/* Sets `first` to the first frame that had this key; the next frame's number if none has. */
static struct tally_error *first_with(const struct frame_table *table, struct first_frames *index,
				      const void *key, size_t size, uint32_t *first)
{
	size_t number;

	TRY(intern_add(&index->keys, key, size, &number));
	if (number == index->frames.count)
		TRY(array_push(&index->frames, (uint32_t)table->frames.count));
	*first = index->frames.items[number];
	return NULL;
}

/* Empties `text` into the one copy of that string. */
static struct tally_error *keep(struct frame_table *table, struct text *text, const char **string)
{
	size_t number;

	TRY(text_check(text));
	TRY(intern_add(&table->strings, text_string(text), text->length, &number));
	*string = table->strings.keys.items[number].bytes;
	text_truncate(text, 0);
	return NULL;
}

static struct tally_error *describe(struct frame_table *table, struct frame *frame)
{
	const struct place *place = frame->place;
	const char *object = place_dso_name(place);
	AUTO_TEXT struct text text = { 0 };

	if (table->with_lines) {
		TRY(srcline_describe(place, &text));
		TRY(keep(table, &text, &frame->line));
	}
	if (!place->symbol) {
		text_printf(&text, "0x%016" PRIx64, place->position);
		TRY(keep(table, &text, &frame->name));
		text_printf(&text, object[0] == '[' ? "%s" : "[%s]", object);
		return keep(table, &text, &frame->label);
	}
	text_printf(&text, "%s%s", place->symbol->name, place->is_inlined ? " (inlined)" : "");
	frame->label = place->symbol->name;
	return keep(table, &text, &frame->name);
}

static struct tally_error *add_frame(struct frame_table *table, struct frame frame,
				     uint32_t *number)
{
	const struct place *place = frame.place;
	/* Two static functions may share a name; the copies of an inlined one count as one. */
	bool by_start = place && place->symbol && !place->is_inlined;
	uintptr_t key[] = { (uintptr_t)frame.name, place ? (uintptr_t)place->dso : 0,
			    place ? (uintptr_t)place->level : 0,
			    by_start ? place->symbol->start : 0, (uintptr_t)frame.line };

	TRY(first_with(table, &table->by_identity, key, sizeof(key), number));
	if (*number < table->frames.count)
		return NULL;
	TRY(first_with(table, &table->by_function, key, sizeof(key) - sizeof(key[0]),
		       &frame.same_function));
	TRY(first_with(table, &table->by_label, frame.label, strlen(frame.label),
		       &frame.same_label));
	return array_push(&table->frames, frame);
}

struct tally_error *frame_add_place(struct frame_table *table, const struct place *place,
				    uint32_t *frame)
{
	struct frame described = { .place = place };

	TRY(describe(table, &described));
	TRY(add_frame(table, described, frame));
	if (place->number >= table->of_place.count)
		TRY(array_resize(&table->of_place, (size_t)place->number + 1));
	table->of_place.items[place->number] = *frame + 1;
	return NULL;
}

struct tally_error *frame_of_label(struct frame_table *table, const char *label, uint32_t *frame)
{
	return add_frame(table, (struct frame){ .name = label, .label = label }, frame);
}

static void first_frames_free(struct first_frames *index)
{
	intern_free(&index->keys);
	array_free(&index->frames);
}

void frame_table_free(struct frame_table *table)
{
	array_free(&table->frames);
	array_free(&table->of_place);
	first_frames_free(&table->by_identity);
	first_frames_free(&table->by_function);
	first_frames_free(&table->by_label);
	intern_free(&table->strings);
}
