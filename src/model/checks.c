#include "model/checks.h"

#include "model/memory.h"

enum {
	LEAST_TO_MERGE = 3
};

static uint32_t three_bytes(size_t low, size_t middle, size_t high)
{
	return (uint32_t)(low | middle << 8 | high << 16);
}

/* Each kind of model has its own, with all that it calls folded in. */
#define DEFINE_HELP(name, fetch, use)                                                            \
	__attribute__((flatten)) static void name##_fetch(                                       \
		struct model *model, const uint64_t *entry, uint32_t position, uint64_t line)    \
	{                                                                                        \
		fetch(model, (struct spot){ entry, position }, line);                            \
	}                                                                                        \
	__attribute__((flatten)) static void name##_access(                                      \
		struct model *model, const uint64_t *entry, uint32_t argument, uint64_t address) \
	{                                                                                        \
		use(model, (struct spot){ entry, (uint8_t)argument }, address,                   \
		    (uint8_t)(argument >> 8), argument >> 16);                                   \
	}

DEFINE_HELP(help, memory_fetch, memory_use_missing)
DEFINE_HELP(help_usual, usual_fetch, usual_use)
DEFINE_HELP(help_backlog, backlog_fetch, backlog_use_missing)

static void help_hint(struct model *model, const uint64_t *entry, uint32_t argument,
		      uint64_t address)
{
	memory_use(model, (struct spot){ entry, (uint8_t)argument }, address, 0, USE_HINTS);
}

/* Those that have hit already only hit again. */
static void help_group(struct model *model, const uint64_t *entry, uint32_t argument,
		       uint64_t address)
{
	const struct access *accesses = unit_accesses(entry_unit(model->options.slots, entry));

	(void)address;
	for (const struct access *access = accesses + (uint8_t)argument;
	     access < accesses + (argument >> 8); access++)
		memory_use(model, (struct spot){ entry, access->position },
			   entry_address(entry, access), access->reach, access->kind);
}

static void help_compound(struct model *model, const uint64_t *entry, uint32_t position,
			  uint64_t address)
{
	(void)address;
	memory_run_compound(model, (struct spot){ entry, position });
}

check_helper *check_helper_for(const struct model_options *options, enum check_help help)
{
	static check_helper *const helpers[][HELP_COUNT] = {
		{ help_fetch, help_access, help_hint, help_group, help_compound },
		{ help_usual_fetch, help_usual_access, help_hint, help_group, help_compound },
		{ help_backlog_fetch, help_backlog_access, help_hint, help_group, help_compound },
	};

	return helpers[model_wants_backlog(options) ? 2 : model_is_usual(options)][help];
}

static void add_check(struct check_list *checks, struct check check)
{
	checks->items[checks->count++] = check;
}

static bool is_fixed_across_lines(struct access place, uint64_t line)
{
	return !place.word && (uint64_t)place.displacement % line + place.reach >= line;
}

/* Lines that lie closer than a way's size are in different sets. An alias moves whole pages. */
static void finish_data_checks(struct check_list *checks, struct cache_shape shape)
{
	int64_t near =
		(int64_t)MIN(shape.size / shape.ways, ALIAS_GRAIN) / 2 - 2 * (int64_t)shape.line;
	const struct check *leader = NULL;

	for (struct check *check = checks->items; check < checks->items + checks->count; check++) {
		if (check->help == HELP_FETCH)
			continue;
		check->always_fails |= is_fixed_across_lines(check->place, shape.line);
		check->shares_time =
			leader && !check->always_fails && leader->place.word == check->place.word &&
			check->place.displacement - leader->place.displacement < near &&
			leader->place.displacement - check->place.displacement < near;
		if (!check->shares_time)
			leader = check->always_fails ? NULL : check;
	}
}

static bool needs_help(struct access access)
{
	return access.kind == USE_HINTS || access.picks_bit;
}

/*
 * Accesses in a row that lie within a line's length are in the lines of their lowest and highest
 * bytes. Returns the end of those from `first` on, short of `end`.
 */
static size_t find_group(const struct access *accesses, size_t first, size_t end, uint64_t line,
			 int64_t bounds[2])
{
	size_t next = first + 1;

	end = MIN(end, first + GROUP_LIMIT);
	bounds[0] = accesses[first].displacement;
	bounds[1] = bounds[0] + accesses[first].reach;
	for (; next < end && accesses[next].word == accesses[first].word &&
	       !needs_help(accesses[next]);
	     next++) {
		int64_t low = MIN(bounds[0], accesses[next].displacement);
		int64_t high = MAX(bounds[1], accesses[next].displacement + accesses[next].reach);

		if ((uint64_t)high - (uint64_t)low >= line)
			break;
		bounds[0] = low;
		bounds[1] = high;
	}
	return next;
}

/* Where neighbouring lines share the only set, their order matters. */
static void add_accesses(struct check_list *checks, struct cache_shape shape,
			 const struct access *accesses, size_t first, size_t end)
{
	uint64_t line = shape.size > shape.ways * shape.line ? shape.line : 0;

	while (first < end) {
		struct access access = accesses[first];
		bool hints = access.kind == USE_HINTS;
		int64_t bounds[2];
		size_t next =
			find_group(accesses, first, end, needs_help(access) ? 0 : line, bounds);
		struct check check = { access, HELP_GROUP, access.picks_bit,
				       three_bytes(first, next, 0) };

		if (access.picks_bit ||
		    (next > first + 1 && bounds[1] - bounds[0] == access.reach)) {
			add_check(checks, check);
		} else if (next - first >= LEAST_TO_MERGE) {
			for (size_t i = 0; i < COUNT_OF(bounds); i++) {
				check.place = (struct access){ bounds[i], access.word };
				add_check(checks, check);
			}
		} else {
			add_check(checks, (struct check){ access, hints ? HELP_HINT : HELP_ACCESS,
							  hints || access.reach >= line,
							  three_bytes(access.position, access.reach,
								      access.kind) });
			next = first + 1;
		}
		first = next;
	}
}

void checks_list(struct check_list *checks, const struct model_options *options,
		 const struct unit *unit)
{
	const struct cache_shape *shapes = options->setup.caches;
	uint64_t size = shapes[CACHE_I1].line;
	uint64_t line = options->parts & PART_CODE ? unit->pc & -size : UINT64_MAX;
	size_t listed = 0;

	checks->count = 0;
	for (uint32_t position = 0; position <= unit->step_count; position++) {
		const struct unit_step *step = &unit->steps[position];
		bool is_end = position == unit->step_count;
		bool is_compound = !is_end && class_is_compound(step->class) &&
				   (options->parts & PART_STRINGS);
		uint64_t end = is_end ? 0 : unit->pc + step[1].offset;

		if ((is_end || is_compound || line < end) && (options->parts & PART_DATA)) {
			add_accesses(checks, shapes[CACHE_D1], unit_accesses(unit), listed,
				     step->first_access);
			listed = step[is_compound].first_access;
		}
		for (; line < end; line += size)
			add_check(checks,
				  (struct check){ { (int64_t)line }, HELP_FETCH, false, position });
		if (is_compound)
			add_check(checks, (struct check){ { 0 }, HELP_COMPOUND, true, position });
	}
	finish_data_checks(checks, shapes[CACHE_D1]);
}
