#include "profile/profile.h"

/* A stack's key is its origin, then its frames. */
enum {
	ORIGIN_WORDS = sizeof(struct origin) / sizeof(uint32_t)
};

struct tally_error *profile_count(struct profile *profile, size_t event,
				  const struct record *sample, const struct thread *thread,
				  struct weight weight, struct origin *origin)
{
	if (thread->comm != profile->last_comm)
		TRY(frame_of_label(&profile->frames, thread->comm, &profile->last_comm_frame));
	profile->last_comm = thread->comm;
	if (event >= profile->events.count)
		TRY(array_resize(&profile->events, event + 1));
	weight_add(&profile->events.items[event], weight);
	*origin = (struct origin){ .thread = profile->by_thread ? thread : NULL,
				   .event = (uint32_t)event,
				   .cpu = profile->by_cpu ? sample->cpu : 0,
				   .comm = profile->last_comm_frame };
	return NULL;
}

struct tally_error *profile_add_stack(struct profile *profile, struct origin origin,
				      const struct place *own, const call_chain *chain,
				      struct weight weight)
{
	size_t depth = MAX(chain->count, 1), words = ORIGIN_WORDS + depth + 1, number;

	TRY(array_reserve(&profile->scratch, words));
	TRY(frame_of_place(&profile->frames, own, &origin.own));

	uint32_t *key = profile->scratch.items, *frames = key + ORIGIN_WORDS;

	memcpy(key, &origin, sizeof(origin));
	frames[0] = origin.own;
	for (size_t i = 0; i < chain->count; i++)
		TRY(frame_of_place(&profile->frames, chain->items[i], &frames[i]));
	frames[depth] = origin.comm;
	TRY(intern_add(&profile->stacks, key, words * sizeof(*key), &number));
	if (number >= profile->weights.count)
		TRY(array_resize(&profile->weights, number + 1));
	weight_add(&profile->weights.items[number], weight);
	profile->has_chains |= chain->count > 0;
	return NULL;
}

struct stack profile_stack(const struct profile *profile, size_t number)
{
	const struct intern_key *key = &profile->stacks.keys.items[number];
	const void *bytes = key->bytes;

	return (struct stack){ .origin = bytes,
			       .frames = (const uint32_t *)bytes + ORIGIN_WORDS,
			       .depth = key->length / sizeof(uint32_t) - ORIGIN_WORDS - 1,
			       .weight = profile->weights.items[number] };
}

size_t profile_events_with_samples(const struct profile *profile)
{
	size_t count = 0;

	array_for_each(event, &profile->events)
		count += event->samples > 0;
	return count;
}

void profile_free(struct profile *profile)
{
	frame_table_free(&profile->frames);
	array_free(&profile->events);
	intern_free(&profile->stacks);
	array_free(&profile->weights);
	array_free(&profile->scratch);
}
