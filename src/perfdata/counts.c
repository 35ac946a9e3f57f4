#include "perfdata/counts.h"

#include "perfdata/format.h"
#include "perfdata/write_bytes.h"

enum {
	CPU_MAP_IS_LIST = 0
};

bool put_stored_threads(struct text *out, const stored_threads *threads)
{
	size_t start = record_begin(out, TOOL_RECORD_THREAD_MAP, 0);

	put_u64(out, threads->count);
	array_for_each(thread, threads) {
		put_u64(out, (uint64_t)thread->tid);
		text_append(out, thread->comm, sizeof(thread->comm));
	}
	return record_end(out, start);
}

struct tally_error *take_stored_threads(struct cursor *in, stored_threads *threads)
{
	threads->count = 0;
	for (uint64_t left = cursor_u64(in); left; left--) {
		struct stored_thread thread = { .tid = (pid_t)cursor_u64(in) };
		const char *comm = cursor_bytes(in, sizeof(thread.comm));

		if (!comm)
			break;
		memcpy(thread.comm, comm, sizeof(thread.comm) - 1);
		TRY(array_push(threads, thread));
	}
	return NULL;
}

static void put_u16(struct text *out, uint16_t value)
{
	text_append(out, &value, sizeof(value));
}

bool put_stored_cpus(struct text *out, const cpuset *cpus)
{
	size_t start = record_begin(out, TOOL_RECORD_CPU_MAP, 0);

	put_u16(out, CPU_MAP_IS_LIST);
	put_u16(out, (uint16_t)cpus->count);
	array_for_each(cpu, cpus)
		put_u16(out, (uint16_t)*cpu);
	return record_end(out, start);
}

void put_stored_settings(struct text *out, const uint64_t settings[SETTING_COUNT])
{
	size_t start = record_begin(out, TOOL_RECORD_STAT_CONFIG, 0);

	put_u64(out, SETTING_COUNT);
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		put_u64(out, i);
		put_u64(out, settings[i]);
	}
	record_end(out, start);
}

void take_stored_settings(struct cursor *in, uint64_t settings[SETTING_COUNT])
{
	for (uint64_t left = cursor_u64(in); left && !in->overrun; left--) {
		uint64_t setting = cursor_u64(in), value = cursor_u64(in);

		if (setting < SETTING_COUNT)
			settings[setting] = value;
	}
}

void put_stored_count(struct text *out, const struct stored_count *count)
{
	size_t start = record_begin(out, TOOL_RECORD_STAT, count->state);

	put_u64(out, count->id);
	put_u32(out, (uint32_t)count->cpu);
	put_u32(out, count->thread);
	put_u64(out, count->value);
	put_u64(out, count->enabled);
	put_u64(out, count->running);
	record_end(out, start);
}

struct stored_count take_stored_count(struct cursor *in, uint16_t misc)
{
	struct stored_count count = { .state = misc };

	count.id = cursor_u64(in);
	count.cpu = (int32_t)cursor_u32(in);
	count.thread = cursor_u32(in);
	count.value = cursor_u64(in);
	count.enabled = cursor_u64(in);
	count.running = cursor_u64(in);
	return count;
}

void put_stored_round(struct text *out, const struct stored_round *round)
{
	size_t start = record_begin(out, TOOL_RECORD_STAT_ROUND, 0);

	put_u64(out, round->is_final);
	put_u64(out, round->time_ns);
	put_u64(out, round->enabled_ns);
	record_end(out, start);
}

struct stored_round take_stored_round(struct cursor *in)
{
	struct stored_round round;

	round.is_final = cursor_u64(in);
	round.time_ns = cursor_u64(in);
	round.is_from_perf = in->left < sizeof(uint64_t);
	round.enabled_ns = round.is_from_perf ? round.time_ns : cursor_u64(in);
	return round;
}

bool put_stored_event_facts(struct text *out, uint64_t id, const struct stored_event_facts *facts)
{
	const char *const strings[] = { facts->label, facts->alias, facts->cgroup, facts->refusal,
					facts->partial };
	size_t start = record_begin(out, TOOL_RECORD_EVENT_UPDATE, 0);

	put_u64(out, EVENT_UPDATE_TALLY);
	put_u64(out, id);
	put_u32(out, facts->flags);
	put_u32(out, facts->origin);
	put_u32(out, facts->group);
	put_u32(out, facts->refusal_kind);
	put_u32(out, facts->refusal_errno);
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		put_padded(out, strings[i] ?: "", 1);
	return record_end(out, start);
}

struct stored_event_facts take_stored_event_facts(struct cursor *in)
{
	struct stored_event_facts facts;

	facts.flags = cursor_u32(in);
	facts.origin = cursor_u32(in);
	facts.group = cursor_u32(in);
	facts.refusal_kind = cursor_u32(in);
	facts.refusal_errno = cursor_u32(in);
	facts.label = cursor_string(in);
	facts.alias = cursor_string(in);
	facts.cgroup = cursor_string(in);
	facts.refusal = cursor_string(in);
	facts.partial = cursor_string(in);
	return facts;
}
