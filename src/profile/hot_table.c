#include "profile/hot_table.h"

static struct tally_error *find_row(struct hot_table *table, const struct subject *subject,
				    size_t *row)
{
	uint64_t identity[SORT_KEY_LIMIT + 1];
	size_t count = 0;

	identity[count++] = subject->origin.event;
	for (size_t i = 0; i < table->order.count; i++)
		identity[count++] = key_identity(table->order.keys[i], table->profile, subject);
	TRY(intern_add(&table->identities, identity, count * sizeof(*identity), row));
	if (*row < table->rows.count)
		return NULL;
	return array_push(&table->rows, (struct hot_row){ .subject = *subject });
}

struct tally_error *hot_table_row_of(struct hot_table *table, const struct stack *stack,
				     uint32_t frame, size_t *row)
{
	if (frame >= table->last_rows.count)
		TRY(array_resize(&table->last_rows, table->profile->frames.frames.count));

	struct last_row *last = &table->last_rows.items[frame];

	if (!last->row || memcmp(&last->origin, stack->origin, offsetof(struct origin, own))) {
		TRY(find_row(table,
			     &(struct subject){ .origin = *stack->origin, .at.frame = frame },
			     row));
		*last = (struct last_row){ *stack->origin, *row + 1 };
	}
	*row = last->row - 1;
	return NULL;
}

static struct tally_error *add_to_total(struct hot_table *table, size_t number,
					const struct stack *stack, uint32_t frame,
					struct hot_row **row)
{
	size_t found;

	TRY(hot_table_row_of(table, stack, frame, &found));
	*row = &table->rows.items[found];
	if ((*row)->last_stack != number + 1)
		weight_add(&(*row)->total, stack->weight);
	(*row)->last_stack = number + 1;
	return NULL;
}

struct tally_error *hot_table_add_stacks(struct hot_table *table)
{
	for (size_t number = 0; number < table->profile->weights.count; number++) {
		struct stack stack = profile_stack(table->profile, number);
		struct hot_row *row;

		TRY(add_to_total(table, number, &stack, stack.origin->own, &row));
		weight_add(&row->self, stack.weight);
		for (size_t i = 0; i < stack.depth && table->with_callers; i++)
			TRY(add_to_total(table, number, &stack, stack.frames[i], &row));
	}
	return NULL;
}

struct tally_error *hot_table_add_branch(struct hot_table *table, const struct subject *branch)
{
	size_t found;

	TRY(find_row(table, branch, &found));

	struct hot_row *row = &table->rows.items[found];

	weight_add(&row->self, (struct weight){ 1, 1 });
	row->total = row->self;
	row->predicted += branch->mispredicted == 'N';
	row->mispredicted += branch->mispredicted == 'Y';
	row->cycles += branch->cycles;
	row->timed += branch->cycles > 0;
	table->has_predictions |= branch->mispredicted != 0;
	table->has_cycles |= branch->cycles > 0;
	return NULL;
}

/* Among equals, a caller comes before what it calls, and branches go by address. */
static int compare_rows(const void *left, const void *right)
{
	const struct hot_row *a = *(const struct hot_row *const *)left;
	const struct hot_row *b = *(const struct hot_row *const *)right;
	const int verdicts[] = {
		COMPARE(a->subject.origin.event, b->subject.origin.event),
		COMPARE(b->total.period, a->total.period),
		COMPARE(a->self.period, b->self.period),
		COMPARE(a->subject.source.address, b->subject.source.address),
		COMPARE(a->subject.at.address, b->subject.at.address),
	};

	for (size_t i = 0; i < COUNT_OF(verdicts); i++)
		if (verdicts[i])
			return verdicts[i];
	return COMPARE(b, a); /* stacks are walked from the inside out */
}

struct tally_error *hot_table_rank(struct hot_table *table)
{
	TRY(array_resize(&table->ranked, table->rows.count));
	for (size_t i = 0; i < table->rows.count; i++)
		table->ranked.items[i] = &table->rows.items[i];
	array_sort(&table->ranked, compare_rows);
	return NULL;
}

double hot_row_percent(const struct hot_table *table, const struct hot_row *row)
{
	return weight_percent(row->total.period,
			      table->profile->events.items[row->subject.origin.event].period);
}

struct row_range hot_table_rows(const struct hot_table *table, size_t event, double least_percent)
{
	const struct hot_row *const *rows = table->ranked.items;
	size_t first = 0, count = 0;

	for (size_t end = table->ranked.count; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (rows[middle]->subject.origin.event < event)
			first = middle + 1;
		else
			end = middle;
	}
	while (first + count < table->ranked.count &&
	       rows[first + count]->subject.origin.event == event &&
	       hot_row_percent(table, rows[first + count]) >= least_percent)
		count++;
	return (struct row_range){ count ? rows + first : NULL, count };
}

void hot_table_free(struct hot_table *table)
{
	intern_free(&table->identities);
	array_free(&table->last_rows);
	array_free(&table->rows);
	array_free(&table->ranked);
}
