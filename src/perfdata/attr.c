#include "perfdata/attr.h"

#include <linux/hw_breakpoint.h>

enum {
	PRECISE_IP_SHIFT = 15
};

/* The other byte order lays bit-fields out from the other end, each with its own bits unchanged. */
static uint64_t mirror_flags(uint64_t flags)
{
	uint64_t mirrored = 0;

	for (unsigned bit = 0; bit < 64; bit++)
		mirrored |= (flags >> bit & 1) << (63 - bit);

	unsigned precise = BYTE_ORDER == BIG_ENDIAN ? 62 - PRECISE_IP_SHIFT : PRECISE_IP_SHIFT;
	uint64_t differ = (mirrored >> precise ^ mirrored >> (precise + 1)) & 1;

	return mirrored ^ differ * 3 << precise;
}

struct perf_event_attr attr_decode(struct cursor in)
{
	struct perf_event_attr attr = { 0 };

	attr.type = cursor_u32(&in);
	attr.size = cursor_u32(&in);
	attr.config = cursor_u64(&in);
	attr.sample_period = cursor_u64(&in);
	attr.sample_type = cursor_u64(&in);
	attr.read_format = cursor_u64(&in);

	uint64_t flags = cursor_u64(&in);

	if (in.big_endian != (BYTE_ORDER == BIG_ENDIAN))
		flags = mirror_flags(flags);
	memcpy((char *)&attr + offsetof(struct perf_event_attr, read_format) + sizeof(flags),
	       &flags, sizeof(flags));
	attr.wakeup_events = cursor_u32(&in);
	attr.bp_type = cursor_u32(&in);
	attr.config1 = cursor_u64(&in);
	attr.config2 = cursor_u64(&in);
	attr.branch_sample_type = cursor_u64(&in);
	attr.sample_regs_user = cursor_u64(&in);
	attr.sample_stack_user = cursor_u32(&in);
	attr.clockid = (int32_t)cursor_u32(&in);
	attr.sample_regs_intr = cursor_u64(&in);
	attr.aux_watermark = cursor_u32(&in);
	attr.sample_max_stack = cursor_u16(&in);
	cursor_u16(&in);
	attr.aux_sample_size = cursor_u32(&in);
	return attr;
}

#define NAME_IN(names, index, otherwise) ((index) < COUNT_OF(names) ? (names)[index] : (otherwise))

static void describe_cache_event(uint64_t config, struct text *name)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",      "branch",    "node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	size_t cache = config & 0xff, operation = config >> 8 & 0xff;

	text_printf(name, "%s-%s", NAME_IN(caches, cache, "unknown"),
		    config >> 16 & 0xff ? NAME_IN(misses, operation, "misses")
					: NAME_IN(accesses, operation, "accesses"));
}

static void describe_event(const struct perf_event_attr *attr, struct text *name)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
	};

	switch (attr->type) {
	case PERF_TYPE_HARDWARE: /* the upper half names a hybrid's PMU */
		text_append_string(
			name, NAME_IN(hardware, attr->config & UINT32_MAX, "unknown-hardware"));
		break;
	case PERF_TYPE_SOFTWARE:
		text_append_string(name, NAME_IN(software, attr->config, "unknown-software"));
		break;
	case PERF_TYPE_HW_CACHE:
		describe_cache_event(attr->config, name);
		break;
	case PERF_TYPE_RAW:
		text_printf(name, "raw 0x%llx", attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		text_printf(name, "mem:0x%llx:%s%s%s", attr->bp_addr,
			    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		text_printf(name, "tracepoint %llu", attr->config);
		break;
	default:
		text_printf(name, "type %u config 0x%llx", attr->type, attr->config);
	}
}

void attr_describe(const struct perf_event_attr *attr, struct text *name)
{
	bool narrowed = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* Host and guest are spelled out in just the cases where perf does so. */
	bool modified = narrowed || attr->precise_ip;
	bool placed = attr->exclude_host || attr->exclude_guest == modified;

	describe_event(attr, name);
	if (attr->type > PERF_TYPE_BREAKPOINT || attr->type == PERF_TYPE_TRACEPOINT ||
	    !(modified || placed))
		return;
	text_printf(name, ":%s%s%s%.*s%s%s", narrowed && !attr->exclude_kernel ? "k" : "",
		    narrowed && !attr->exclude_user ? "u" : "",
		    narrowed && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp",
		    placed && !attr->exclude_host ? "H" : "",
		    placed && !attr->exclude_guest ? "G" : "");
}
