/* Writing a routine of core/replay.h. Routines keep their state in the registers that C preserves.
 */
#pragma once

#include "model/checks.h"
#include "translator/arch/x86_64/emitter.h"
#include "translator/core/replay.h"

#define MODEL RBX
#define ENTRY RBP
#define NEXT_USE R12
#define SLOTS R13 /* near them; its low word tells bextr where a data hint's number lies */
#define ISSUED R14
#define PROGRESS R15
#define ISSUED_NOW R10 /* this and the next: for a thunk, with what the path owes them */
#define PROGRESS_NOW R11

#define IN_MODEL(member) at_register(MODEL, (int32_t)offsetof(struct model, member))

/* After those of enum check_help. */
enum thunk {
	THUNK_TAKEN = HELP_COUNT,
	THUNK_NOT_TAKEN,
	THUNK_TARGET,
	THUNK_TURN,
	THUNK_MISPREDICT,
	THUNK_LISTEN,
	THUNK_COUNT,
};

_Static_assert(THUNK_COUNT <= COUNT_OF(((struct replayer *)0)->thunks), "they fit");

/* Sums wait for the end of the path, or for a call that may read them. */
struct owed_sums {
	int32_t bytes; /* these three are for ENTRY, ISSUED and PROGRESS */
	int32_t ticks;
	int32_t progress;
	unsigned stamped;  /* a bit for each cache that has been given NEXT_USE as it stands */
	uint64_t distance; /* from here on, a report's */
	size_t count;
	struct report_sum sums[2 * REPORT_SUM_LIMIT];
};

struct routine {
	struct emitter out;
	struct emitter rare;
	const struct replayer *replayer;
	const struct unit *unit;
	const struct unit_slot *next; /* where it has gone; NULL if only the trace can tell */
	uint64_t fetched;             /* the last line of code to be checked, plus one */
	struct owed_sums owed;
};

static inline struct address in_entry(const struct routine *routine, size_t word)
{
	return moved_by(at_register(ENTRY, routine->owed.bytes), word * sizeof(uint64_t));
}

static inline struct address at_next_header(const struct routine *routine)
{
	return in_entry(routine, routine->unit->word_count);
}

static inline struct address indexed(struct address table, enum reg index, uint8_t shift)
{
	table.index = index;
	table.shift = shift;
	return table;
}

static inline bool keeps_time(const struct replayer *replayer)
{
	return replayer->options->parts & PART_TIME;
}

static inline uint64_t slots_register(const struct model_options *options)
{
	unsigned first_bit = (unsigned)__builtin_ctz(options->setup.caches[CACHE_D1].line);

	return ((uintptr_t)options->slots & ~(uint64_t)UINT16_MAX) | HINT_BITS << 8 | first_bit;
}

/* A member of the slot whose header is in %rax. */
static inline struct address in_slot(const struct replayer *replayer, size_t member)
{
	return moved_by(at_sum(SLOTS, RAX), (uintptr_t)replayer->options->slots + member -
						    slots_register(replayer->options));
}

/* No thread can be running it yet. */
static inline void aim_transfer(uint8_t *end, const uint8_t *target)
{
	memcpy(end - sizeof(int32_t), &(int32_t){ (int32_t)(target - end) }, sizeof(int32_t));
}

static inline void emit_transfer(struct emitter *out, unsigned opcode, const uint8_t *target)
{
	emit_opcode(out, 0, opcode, 0, sizeof(int32_t));
	aim_transfer(out->at, target);
}

/* In thunks.c. The second passes the model and ENTRY; the last jumps to ENTRY's routine. */
void write_help(const struct routine *routine, struct emitter *out, unsigned thunk,
		uint32_t argument);
void write_entry_call(struct emitter *out, uintptr_t function);
void write_dispatch(const struct replayer *replayer, struct emitter *out);

/* On `condition`, what is written to `rare` next runs, until end_rare() says where to go on. */
static inline void begin_rare(struct routine *routine, unsigned condition)
{
	emit_transfer(&routine->out, OPCODE_JCC | condition, routine->rare.at);
}

static inline void end_rare(struct routine *routine, unsigned thunk, uint32_t argument)
{
	write_help(routine, &routine->rare, thunk, argument);
	emit_transfer(&routine->rare, OPCODE_JMP, routine->out.at);
}

/* In lookups.c: the unit's fetches and accesses; and moving NEXT_USE on, if they have used it. */
void write_checks(struct routine *routine);
void write_new_time(struct routine *routine);

/* In outcomes.c: the branch that ends it. */
void write_outcome(struct routine *routine, const struct leg *leg, bool taken);

/* In sums.c. After the first, in_entry() is of the next entry. */
void write_sums(struct routine *routine, const struct routine_report *report);
void write_owed(struct routine *routine);
