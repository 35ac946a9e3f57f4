#include "model/late_loads.h"

#include "model/hash.h"

void late_loads_add(struct late_loads *late, const struct occasion *now, struct line line,
		    uint64_t done)
{
	struct source source = { now->progress, history_place(now->history, now->at.entry), line };
	uint64_t all_done = MAX(late_load_at(late, 0)->all_done, done);

	late->loads[late->count++ % LATE_LOAD_LIMIT] = (struct late_load){ source, done, all_done };
}

/* Whether that load, or one before it, can keep the step from being ready by then. */
static bool may_delay(const struct late_load *load, const struct occasion *now, uint64_t ready)
{
	return load->all_done > ready &&
	       is_within(now->parameters->window, load->source.progress, now->progress) &&
	       history_reaches(now->history, load->source.place);
}

static uint64_t path_key(const struct late_load *load, const struct occasion *now, enum need need)
{
	return scramble(now->progress - load->source.progress +
			((moment_pc(now->at) * 2 + need) << 34));
}

static bool is_known(const struct load_path *path, uint64_t key)
{
	return path->hash == key_check(key) && path->uses_left;
}

/* Where data decides what the step needs, the path is studied often. Intervals are all odd. */
static void note_lag(struct load_path *path, const struct model_parameters *parameters,
		     uint64_t key, uint16_t lag)
{
	uint16_t uses = parameters->path_uses;

	if (is_known(path, key)) {
		path->lag = lag;
		return;
	}
	if (path->hash == key_check(key))
		uses = !lag != !path->lag ? 1 : (uint16_t)MIN(2 * path->interval + 1, uses);
	*path = (struct load_path){ key_check(key), lag, uses, uses, parameters->path_trials };
}

/* The ages of loads, from the first up to the last. */
struct ages {
	size_t first;
	size_t last;
};

/* One search does for all the loads that may be asked about. The first is written last. */
__attribute__((noinline)) static void study(struct late_loads *late, const struct occasion *now,
					    enum need need, struct ages ages, uint64_t ready)
{
	struct source sources[LATE_LOAD_LIMIT];
	size_t count = 0;

	do {
		sources[count] = late_load_at(late, ages.first + count)->source;
		count++;
	} while (ages.first + count <= ages.last &&
		 may_delay(late_load_at(late, ages.first + count), now, ready));
	dependence_find(now, need, sources, count);
	while (count--) {
		uint64_t key = path_key(late_load_at(late, ages.first + count), now, need);

		note_lag(SLOT_AT(late->paths, key), now->parameters, key,
			 (uint16_t)MIN(sources[count].lag, UINT16_MAX));
	}
}

/* That of the first of these loads. */
FOLDED struct load_path *use_path(struct late_loads *late, const struct occasion *now,
				  enum need need, struct ages ages, uint64_t ready)
{
	uint64_t key = path_key(late_load_at(late, ages.first), now, need);
	struct load_path *path = SLOT_AT(late->paths, key);

	if (!is_known(path, key))
		study(late, now, need, ages, ready);
	path->uses_left--;
	return path;
}

/* 0 if the step does not need it. */
static uint64_t arrival(const struct late_load *load, const struct load_path *path)
{
	return path->lag ? load->done + path->lag - 1 : 0;
}

/* Most steps need none of these, and where loads miss thick and fast, looking would be dear. */
__attribute__((noinline)) static uint64_t
ready_after_older(struct late_loads *late, const struct occasion *now, enum need need,
		  struct load_path *newest, uint64_t ready)
{
	struct ages ages = { 1, newest->trials_left ? LATE_LOAD_LIMIT - 1U : newest->depth };

	/* Paths that were studied at different times would add up to more chains than there are. */
	if (newest->trials_left == now->parameters->path_trials)
		study(late, now, need, ages, ready);
	if (newest->trials_left)
		newest->trials_left--;
	for (; ages.first <= ages.last && may_delay(late_load_at(late, ages.first), now, ready);
	     ages.first++) {
		uint64_t arrives = arrival(late_load_at(late, ages.first),
					   use_path(late, now, need, ages, ready));

		if (arrives > ready) {
			ready = arrives;
			newest->depth = (uint8_t)MAX(newest->depth, ages.first);
		}
	}
	return ready;
}

uint64_t late_loads_ready(struct late_loads *late, const struct occasion *now, enum need need,
			  uint64_t start)
{
	if (!may_delay(late_load_at(late, 0), now, start))
		return start;

	struct load_path *path = use_path(late, now, need, (struct ages){ 0, 0 }, start);
	uint64_t ready = MAX(start, arrival(late_load_at(late, 0), path));

	return (path->trials_left || path->depth) && may_delay(late_load_at(late, 1), now, ready)
		       ? ready_after_older(late, now, need, path, ready)
		       : ready;
}
