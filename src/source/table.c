#include "source/source.h"

struct tally_error *table_init(struct count_table *table, const struct tally_events *events)
{
	*table = (struct count_table){ .events = events };
	return array_resize(&table->outcomes, events->events.count);
}

struct tally_error *table_add_place(struct count_table *table, struct place place)
{
	TRY(array_resize(&table->cells, (table->places.count + 1) * table->outcomes.count));
	return array_push(&table->places, place);
}

void table_free(struct count_table *table)
{
	array_for_each(outcome, &table->outcomes)
		tally_error_free(outcome->refusal);
	array_free(&table->outcomes);
	array_free(&table->cells);
	array_free(&table->places);
}
