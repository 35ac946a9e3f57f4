#include "model/parameters.h"

#define CYCLES(count) ((uint32_t)((count)*TICKS_PER_CYCLE))

/* A server core of about 2020. docs/models.md says how the numbers were chosen. */
static const struct model_parameters version_1 = {
	.classes = {
		[CLASS_NOTHING] = { CYCLES(0.125), 0 },
		[CLASS_MOVE] = { CYCLES(0.1875), 0 },
		[CLASS_SIMPLE] = { CYCLES(0.25), CYCLES(1) },
		[CLASS_SELECT] = { CYCLES(0.3125), CYCLES(1) },
		[CLASS_BITS] = { CYCLES(0.5), CYCLES(2) },
		[CLASS_MULTIPLY] = { CYCLES(0.625), CYCLES(3) },
		[CLASS_DIVIDE] = { CYCLES(6), CYCLES(12) },
		[CLASS_LONG_DIVIDE] = { CYCLES(8), CYCLES(16) },
		[CLASS_BRANCH] = { CYCLES(0.25), 0 },
		[CLASS_FAR_BRANCH] = { CYCLES(1), 0 },
		[CLASS_VECTOR] = { CYCLES(0.25), CYCLES(1) },
		[CLASS_SHUFFLE] = { CYCLES(0.375), CYCLES(1) },
		[CLASS_TRANSFER] = { CYCLES(0.75), CYCLES(3) },
		[CLASS_FLOAT_ADD] = { CYCLES(0.375), CYCLES(3) },
		[CLASS_FLOAT_MULTIPLY] = { CYCLES(0.375), CYCLES(4) },
		[CLASS_CONVERT] = { CYCLES(1), CYCLES(5) },
		[CLASS_FLOAT_DIVIDE] = { CYCLES(3), CYCLES(11) },
		[CLASS_DOUBLE_DIVIDE] = { CYCLES(4), CYCLES(14) },
		[CLASS_FLOAT_ROOT] = { CYCLES(4), CYCLES(13) },
		[CLASS_DOUBLE_ROOT] = { CYCLES(7), CYCLES(19) },
		[CLASS_GATHER] = { CYCLES(4), CYCLES(22) },
		[CLASS_SEQUENCE] = { CYCLES(3), CYCLES(8) },
		[CLASS_SERIAL] = { CYCLES(32), CYCLES(32) },
		[CLASS_LONG_SEQUENCE] = { CYCLES(90), CYCLES(90) },
		[CLASS_ATOMIC] = { CYCLES(14), CYCLES(14) },
		[CLASS_SYSTEM_CALL] = { CYCLES(900), 0 },
		[CLASS_BULK] = { CYCLES(24), 0 },
		[CLASS_SCAN] = { CYCLES(24), 0 },
	},
	.load_issue = CYCLES(0.1875),
	.store_issue = CYCLES(0.3125),
	.gather_issue = CYCLES(0.5),
	.scatter_issue = CYCLES(1),
	.load_latency = CYCLES(4.5),
	.forward_latency = CYCLES(3),
	.stall = CYCLES(14),
	.misprediction = CYCLES(22),
	.page_fault = CYCLES(3000),
	.page_populate = CYCLES(2000),
	.file_pages_per_fault = 4,
	.page_copy = CYCLES(512),
	.kernel_jobs = {
		[JOB_LOOKUP] = CYCLES(2000),
		[JOB_FILE_CHANGE] = CYCLES(20000),
		[JOB_MAPPING] = CYCLES(4000),
		[JOB_CHANNEL] = CYCLES(10000),
		[JOB_SHARING_TASK] = CYCLES(70000),
		[JOB_FORK] = CYCLES(400000),
	},

	.depths = {
		[IN_MIDDLE] = { CYCLES(8), { CYCLES(1), CYCLES(2) }, { CYCLES(6), CYCLES(2) } },
		[IN_LAST] = { CYCLES(80), { CYCLES(5), CYCLES(12) }, { CYCLES(30), CYCLES(8) } },
		[IN_MEMORY] = { CYCLES(360), { CYCLES(14), CYCLES(34) }, { CYCLES(200), CYCLES(40) } },
	},
	.walk_latency = CYCLES(70),
	.walk_spacing = CYCLES(20),
	.longest_stride = 2048,

	.bulk_bytes_per_tick = 2,
	.scan_step = CYCLES(2),

	.longest_round = 4096,
	.window = 256,
	.scheduler = 96,
	.store_lifetime = 48,
	.queued_stores = 8,
	.hidden = CYCLES(32),

	.path_uses = 401,
	.path_trials = 16,
	.loops = {
		.rounds_before_study = 31,
		.rounds_once_repeated = 3,
		.intervals = { { 63, 2039 }, { 255, 6101 }, { 1023, 20021 }, { 0, 60041 } },
		.easy_rounds_before_nap = 16,
		.naps_of_each_length = 8,
		.nap_turns = { 257, 521, 1031, 2053, 4099 },
	},

	.middle_size = 1 << 20,
	.pages = { 2048 * 4096, 8, 4096 },
};

const struct model_parameters *model_parameters(uint32_t version)
{
	static const struct model_parameters *const versions[MODEL_NEWEST_VERSION + 1] = {
		[1] = &version_1,
	};

	return version < COUNT_OF(versions) ? versions[version] : NULL;
}
