/* Where a sampled load or store found its data: union perf_mem_data_src, in perf's words. */
#include <inttypes.h>

#include "script/printer.h"

static unsigned bits_at(uint64_t source, unsigned shift, unsigned width)
{
	return (unsigned)(source >> shift) & ((1U << width) - 1);
}

/* The names of the bits that are set, between " or ". Returns whether there were any. */
static bool put_bits(struct text *out, unsigned bits, const char *const *names, size_t count)
{
	size_t start = out->length;

	for (size_t bit = 0; bit < count; bit++)
		if (bits >> bit & 1)
			text_printf(out, "%s%s", out->length > start ? " or " : "", names[bit]);
	return out->length > start;
}

/* Levels and TLBs share a layout: "not known", "hit" and "miss", then a bit for each place. */
static void put_outcome(struct text *out, unsigned bits, size_t start)
{
	if (out->length == start)
		text_append_string(out, "N/A");
	if (bits & PERF_MEM_LVL_HIT)
		text_append_string(out, " hit");
	if (bits & PERF_MEM_LVL_MISS)
		text_append_string(out, " miss");
}

static void put_level(struct text *out, uint64_t source)
{
	static const char *const by_bit[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const by_number[16] = {
		[1] = "L1",  "L2",      "L3",  "L4",   [9] = "CXL", "I/O",
		"Any cache", "LFB/MAB", "RAM", "PMEM", "N/A",
	};
	unsigned bits = bits_at(source, PERF_MEM_LVL_SHIFT, 14);
	const char *numbered = by_number[bits_at(source, PERF_MEM_LVLNUM_SHIFT, 4)];
	size_t start = out->length;

	if (bits_at(source, PERF_MEM_REMOTE_SHIFT, 1))
		text_append_string(out, "Remote ");
	if (put_bits(out, bits >> 3, by_bit, COUNT_OF(by_bit)) && numbered)
		text_append_string(out, " or ");
	if (numbered)
		text_append_string(out, numbered);
	put_outcome(out, bits, start);
}

static void put_field(struct text *out, const char *title, unsigned bits, const char *const *names,
		      size_t count)
{
	text_append_string(out, title);
	if (!put_bits(out, bits, names, count))
		text_append_string(out, "N/A");
}

void print_data_source(struct text *out, uint64_t source, size_t *width)
{
	static const char *const operations[] = { "LOAD", "STORE", "PFETCH", "EXEC" };
	static const char *const snoops[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	static const char *const tlbs[] = { "L1", "L2", "Walker", "Fault" };
	static const char *const blocks[] = { "Data", "Addr" };
	unsigned tlb = bits_at(source, PERF_MEM_TLB_SHIFT, 7);
	unsigned lock = bits_at(source, PERF_MEM_LOCK_SHIFT, 2);
	size_t line = out->length;

	text_printf(out, "%16" PRIx64, source);
	put_field(out, " |OP ", bits_at(source, PERF_MEM_OP_SHIFT + 1, 4), operations,
		  COUNT_OF(operations));
	text_append_string(out, "|LVL ");
	put_level(out, source);
	put_field(out, "|SNP ",
		  bits_at(source, PERF_MEM_SNOOP_SHIFT + 1, 4) |
			  bits_at(source, PERF_MEM_SNOOPX_SHIFT, 2) << 4,
		  snoops, COUNT_OF(snoops));
	text_append_string(out, "|TLB ");

	size_t start = out->length;

	put_bits(out, tlb >> 3, tlbs, COUNT_OF(tlbs));
	put_outcome(out, tlb, start);
	text_printf(out, "|LCK %s", lock & PERF_MEM_LOCK_NA ? "N/A" : lock ? "Yes" : "No");
	put_field(out, "|BLK  ", bits_at(source, PERF_MEM_BLK_SHIFT + 1, 2), blocks,
		  COUNT_OF(blocks));
	*width = MAX(*width, out->length - line);
	text_align_left(out, line, *width);
}
