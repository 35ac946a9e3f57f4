/* Branch stacks, summed into the rows of a table. */
#include <math.h>

#include "profile/hot_table.h"

static struct tally_error *locate(struct profile *profile, struct feed *feed,
				  const struct feed_item *sample, uint64_t address,
				  struct endpoint *end)
{
	end->address = address;
	TRY(tracker_resolve(feed->tracker, sample->thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
			    address, &end->point));
	return frame_of_point(&profile->frames, end->point, &end->frame);
}

/* `events` is the entry's part of its sample's period. */
static struct tally_error *add_branch(struct hot_table *table, const struct subject *branch,
				      double events)
{
	size_t found;

	TRY(hot_table_find_row(table, branch, &found));

	struct hot_row *row = &table->rows.items[found];

	row->events += events;
	row->self =
		(struct weight){ row->self.samples + 1, (uint64_t)MIN(round(row->events), 0x1p63) };
	row->total = row->self;
	row->predicted += branch->mispredicted == 'N';
	row->mispredicted += branch->mispredicted == 'Y';
	row->cycles += events * branch->cycles;
	row->timed_events += branch->cycles ? events : 0;
	table->has_predictions |= branch->mispredicted != 0;
	table->has_cycles |= branch->cycles > 0;
	return NULL;
}

static uint64_t count_taken(const struct record_sample *sample)
{
	uint64_t taken = 0;

	for (size_t i = 0; i < sample->branch_count; i++) {
		struct branch_entry branch = sample_branch(sample, i);

		taken += branch_was_taken(&branch);
	}
	return taken;
}

/* A sample stands for its period, which its branches share. */
static struct tally_error *add_sample(struct hot_table *table, struct profile *profile,
				      struct feed *feed, const struct feed_item *sample)
{
	const struct record_sample *values = &sample->record.sample;
	struct weight weight = { count_taken(values), MAX(values->period, 1) };
	struct origin origin;

	if (!weight.samples)
		return NULL;
	TRY(profile_count(profile, sample, weight, &origin));
	for (size_t i = 0; i < values->branch_count; i++) {
		struct branch_entry branch = sample_branch(values, i);
		struct subject subject = { origin, .cycles = branch.cycles };

		if (!branch_was_taken(&branch))
			continue;
		if (branch.mispredicted || branch.predicted)
			subject.mispredicted = branch.mispredicted ? 'Y' : 'N';
		TRY(locate(profile, feed, sample, branch.from, &subject.source));
		TRY(locate(profile, feed, sample, branch.to, &subject.at));
		TRY(add_branch(table, &subject, (double)weight.period / (double)weight.samples));
	}
	return NULL;
}

static struct tally_error *doubt_call_stacks(const struct profile *profile, struct feed *feed)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct recorded_event *event = feed->header->events.items[i];

		if (profile->events.items[i].samples &&
		    event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			caveats_add(&feed->caveats, CAVEAT_FILTERED,
				    "the branches of '%s' are the calls that had not returned, so "
				    "shares do not say how often each was made; record with -b",
				    event->name);
	}
	return caveats_check(&feed->caveats);
}

struct tally_error *hot_table_fold_branches(struct hot_table *table, struct profile *profile,
					    struct feed *feed)
{
	for (const struct feed_item *sample;;) {
		TRY(feed_next_sample(feed, &sample));
		if (!sample)
			return doubt_call_stacks(profile, feed);
		TRY(add_sample(table, profile, feed, sample));
	}
}
