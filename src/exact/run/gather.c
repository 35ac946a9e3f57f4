#include "exact/run/gather.h"

#include <string.h>

_Static_assert((int)SUM_OUTERMOST == ARC_OUTERMOST && (int)SUM_NESTED == ARC_NESTED &&
		       (int)SUM_ENTERING == ARC_ENTERING && (int)SUM_COUNT == ARC_SUM_COUNT,
	       "a book's sums are a profile's");

struct gatherer {
	struct places *places;
	struct place_owner owner;
	struct exact_costs *costs;
	struct exact_costs arcs; /* their `from` is a book's place, until all targets are known */
};

static struct tally_error *take_arc(void *context, const struct arc_ends *ends, uint64_t calls,
				    uint64_t *grains)
{
	struct gatherer *gatherer = context;
	struct exact_arc arc = { { .offset = ends->from.offset, .file = ends->from.file },
				 .calls = calls,
				 .sums = grains };

	TRY(places_enter(gatherer->places, gatherer->owner, ends->to, &arc.to));

	/* A function that calls into its own midst is finding its address, or is a retpoline. */
	if (ends->from_home == ends->to_home && arc.to.function != arc.to.offset)
		arc.calls = 0;
	return gatherer->costs ? exact_costs_add_arc(&gatherer->arcs, arc) : NULL;
}

static struct tally_error *take_own(void *context, struct book_place place, uint64_t *grains)
{
	struct gatherer *gatherer = context;
	struct exact_own own = { .costs = grains };

	if (!gatherer->costs || place.file == BOOK_NO_FILE)
		return NULL;
	TRY(places_find_own(gatherer->places, gatherer->owner, place, &own.at));
	return exact_costs_add_own(gatherer->costs, own);
}

static struct tally_error *place_arcs(struct gatherer *gatherer)
{
	array_for_each(arc, &gatherer->arcs.arcs) {
		TRY(places_find(gatherer->places, gatherer->owner,
				(struct book_place){ arc->from.offset, arc->from.file },
				&arc->from));
		TRY(exact_costs_add_arc(gatherer->costs, *arc));
	}
	return NULL;
}

struct tally_error *gather_book(struct soft_pmu *pmu, struct places *places,
				const struct soft_book *book, enum gathering when,
				struct exact_costs *costs)
{
	struct gatherer gatherer = {
		places, { book->program, book->pid }, costs, { .width = costs ? costs->width : 0 }
	};
	const struct soft_book_reader reader = { take_arc, take_own, &gatherer };
	struct tally_error *error =
		when == GATHER_SO_FAR
			? soft_pmu_empty_book(pmu, book->slot, &reader)
			: soft_pmu_close_book(pmu, book->slot, when == GATHER_AFTER_DEATH, &reader);

	error = error ?: place_arcs(&gatherer);
	exact_costs_free(&gatherer.arcs);
	return error;
}

/*
 * What an instruction has over goes to the next. A part may begin in the midst of a block, whose
 * rest is then taken back from nothing; that is carried on too.
 */
static void round_column(struct exact_costs *costs, size_t column, int64_t grain)
{
	int64_t carried = 0;

	array_for_each(own, &costs->own) {
		int64_t grains = (int64_t)(own->costs[column] + (uint64_t)carried);

		own->costs[column] = (uint64_t)(MAX(grains, 0) / grain);
		carried = grains - (int64_t)own->costs[column] * grain;
	}
	array_for_each(arc, &costs->arcs) {
		for (size_t sum = 0; sum < ARC_SUM_COUNT; sum++) {
			uint64_t *cost = &arc->sums[sum * costs->width + column];

			*cost = (uint64_t)(MAX((int64_t)*cost, 0) / grain);
		}
	}
}

struct tally_error *gather_round(struct exact_costs *costs, const struct exact_settings *settings)
{
	TRY(exact_costs_settle(costs));
	for (size_t column = 0; column < costs->width; column++)
		round_column(costs, column, (int64_t)grains_per_event(settings->measures[column]));
	exact_costs_prune(costs);
	return NULL;
}
