#include "metric/builtin.h"

#define MISS_RATE(name, misses, accesses, group, what)           \
	{                                                        \
		name, misses " / " accesses, group, what, "100%" \
	}
#define CACHE_MISS_RATE(name, cache, what) \
	MISS_RATE(name, cache "\\-load\\-misses", cache "\\-loads", "Cache", what)

const struct metric_definition builtin_metrics[] = {
	{ "IPC", "instructions / cycles", "Summary", "Instructions per cycle" },
	{ "CPI", "cycles / instructions", "", "Cycles per instruction" },
	{ "GHz", "cycles / task\\-clock / 1e6", "Summary", "Clock rate while running" },
	{ "CPUs_utilized", "task\\-clock / 1e3 / duration_time", "Summary",
	  "CPU time over elapsed time" },
	{ "insn_per_branch", "instructions / branches", "Branches", "Instructions per branch" },
	MISS_RATE("branch_miss_rate", "branch\\-misses", "branches", "Branches",
		  "Branches that were mispredicted"),
	MISS_RATE("cache_miss_rate", "cache\\-misses", "cache\\-references", "Cache",
		  "Cache references that missed"),
	CACHE_MISS_RATE("l1d_miss_rate", "L1\\-dcache", "Loads that missed the level 1 data cache"),
	CACHE_MISS_RATE("l1i_miss_rate", "L1\\-icache",
			"Fetches that missed the level 1 instruction cache"),
	CACHE_MISS_RATE("llc_miss_rate", "LLC", "Last-level cache loads that missed"),
	CACHE_MISS_RATE("dtlb_miss_rate", "dTLB", "Loads that missed the data TLB"),
	CACHE_MISS_RATE("itlb_miss_rate", "iTLB", "Fetches that missed the instruction TLB"),
	{ 0 },
};

#define TD(name) "topdown\\-" name
#define RETIRING TD("retiring")
#define BAD_SPEC TD("bad\\-spec")
#define FE_BOUND TD("fe\\-bound")
#define BE_BOUND TD("be\\-bound")

/* Efficiency cores have no slots event, but their four categories take in every slot. */
#define OF_SLOTS(part)                                                                    \
	part " / (slots if has_event(slots) else " RETIRING " + " BAD_SPEC " + " FE_BOUND \
	     " + " BE_BOUND ")"

/* The hardware rounds each share to 8 bits, so a part can come out larger than its whole. */
#define REST_OF(whole, part) OF_SLOTS("max(-" part " + " whole ", 0)")

/* Before Ice Lake. Silvermont has no recovery bubbles. */
#define OF_TOTAL(part) "min(" part " / " TD("total\\-slots") ", 1)"
#define RETIRED TD("slots\\-retired")
#define BUBBLES TD("fetch\\-bubbles")
#define RECOVERY TD("recovery\\-bubbles")
#define WASTED                                                                              \
	"max(" TD("slots\\-issued") " - " RETIRED " + (" RECOVERY " if has_event(" RECOVERY \
				    ") else 0), 0)"
#define STALLED "max(" TD("total\\-slots") " - " RETIRED " - " BUBBLES " - " WASTED ", 0)"

#define SHARE(level, event, label, name, formula, what)                                \
	{                                                                              \
		level, "topdown-" event, label,                                        \
		{                                                                      \
			"tma_" name, formula, "TopdownL" #level, "Slots " what, "100%" \
		}                                                                      \
	}

const struct topdown_share topdown_shares[TOPDOWN_SHARES] = {
	SHARE(1, "retiring", "Retiring", "retiring", OF_SLOTS(RETIRING), "that did useful work"),
	SHARE(1, "bad-spec", "Bad Speculation", "bad_speculation", OF_SLOTS(BAD_SPEC),
	      "lost to wrong speculation"),
	SHARE(1, "fe-bound", "Frontend Bound", "frontend_bound", OF_SLOTS(FE_BOUND),
	      "that the front end left empty"),
	SHARE(1, "be-bound", "Backend Bound", "backend_bound", OF_SLOTS(BE_BOUND),
	      "that the back end could not take"),

	SHARE(1, "slots-retired", "retiring", "retiring", OF_TOTAL(RETIRED),
	      "that did useful work"),
	SHARE(1, "slots-issued", "bad speculation", "bad_speculation", OF_TOTAL(WASTED),
	      "lost to wrong speculation"),
	SHARE(1, "fetch-bubbles", "frontend bound", "frontend_bound", OF_TOTAL(BUBBLES),
	      "that the front end left empty"),
	SHARE(1, "total-slots", "backend bound", "backend_bound", OF_TOTAL(STALLED),
	      "that the back end could not take"),

	SHARE(2, "heavy-ops", "Heavy Operations", "heavy_operations", OF_SLOTS(TD("heavy\\-ops")),
	      "that retired instructions of several micro-operations"),
	SHARE(2, "heavy-ops", "Light Operations", "light_operations",
	      REST_OF(RETIRING, TD("heavy\\-ops")), "that retired other instructions"),
	SHARE(2, "br-mispredict", "Branch Mispredict", "branch_mispredicts",
	      OF_SLOTS(TD("br\\-mispredict")), "lost to mispredicted branches"),
	SHARE(2, "br-mispredict", "Machine Clears", "machine_clears",
	      REST_OF(BAD_SPEC, TD("br\\-mispredict")), "lost to machine clears"),
	SHARE(2, "fetch-lat", "Fetch Latency", "fetch_latency", OF_SLOTS(TD("fetch\\-lat")),
	      "left empty while the front end waited"),
	SHARE(2, "fetch-lat", "Fetch Bandwidth", "fetch_bandwidth",
	      REST_OF(FE_BOUND, TD("fetch\\-lat")), "left empty while it delivered too little"),
	SHARE(2, "mem-bound", "Memory Bound", "memory_bound", OF_SLOTS(TD("mem\\-bound")),
	      "stalled on memory"),
	SHARE(2, "mem-bound", "Core Bound", "core_bound", REST_OF(BE_BOUND, TD("mem\\-bound")),
	      "stalled on execution units"),
};
