/*
 * Linked into a copy of tally, it makes a machine seem to have an LBR that holds $FAKE_LBR: hex
 * addresses, from and to, newest first. The BPF program, its hooks and its delivery stay real.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "kernel/bpf/protocol.h"
#include "kernel/perf.h"

#define WRAPPED(function) __typeof__(function) __wrap_##function, __real_##function

WRAPPED(perf_open);
WRAPPED(bpf_prog_test_run_opts);
WRAPPED(perf_buffer__new_raw);

static perf_buffer_event_fn real_callback;

int __wrap_perf_open(const union event_attr *attr, struct perf_scope scope, int group_fd)
{
	union event_attr dummy = { { PERF_TYPE_SOFTWARE, sizeof(dummy.perf),
				     PERF_COUNT_SW_DUMMY } };

	return __real_perf_open(attr->perf.branch_sample_type ? &dummy : attr, scope, group_fd);
}

int __wrap_bpf_prog_test_run_opts(int program, struct bpf_test_run_opts *run)
{
	int status = __real_bpf_prog_test_run_opts(program, run);

	run->retval = getenv("FAKE_LBR") ? 0 : (__u32)-ENOENT;
	return status;
}

static void fill(struct raw_snapshot *snapshot)
{
	char *rest = getenv("FAKE_LBR");

	for (size_t i = 0; rest && i < HARDWARE_DEPTH_LIMIT; i++) {
		snapshot->entries[i] = (struct perf_branch_entry){ strtoull(rest, &rest, 16) };
		snapshot->entries[i].to = strtoull(rest, &rest, 16);
	}
	snapshot->result = sizeof(snapshot->entries);
}

/* A sample ends with its raw data and four bytes of padding. */
static enum bpf_perf_event_ret amend(void *context, int cpu, struct perf_event_header *record)
{
	static uint64_t copy[UINT16_MAX / sizeof(uint64_t) + 1];
	struct raw_snapshot snapshot;

	memcpy(copy, record, record->size);
	if (record->type == PERF_RECORD_SAMPLE) {
		char *raw = (char *)copy + record->size - sizeof(snapshot) - 4;

		memcpy(&snapshot, raw, sizeof(snapshot));
		fill(&snapshot);
		memcpy(raw, &snapshot, sizeof(snapshot));
	}
	return real_callback(context, cpu, (void *)copy);
}

struct perf_buffer *__wrap_perf_buffer__new_raw(int map, size_t pages, struct perf_event_attr *attr,
						perf_buffer_event_fn callback, void *context,
						const struct perf_buffer_raw_opts *options)
{
	real_callback = callback;
	return __real_perf_buffer__new_raw(map, pages, attr, amend, context, options);
}
