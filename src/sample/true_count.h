/*
 * A plain counter beside each sampled kernel event. The sampled event's own count would not do:
 * it stands still while the kernel throttles it.
 */
#pragma once

#include "sample/channels.h"

struct true_count {
	uint64_t value;
	bool is_scaled; /* it shared a hardware counter, and was scaled up to the whole time */
};

struct twin {
	int fd;
	size_t event;
};

/* All zeroes is closed. */
typedef ARRAY(struct twin) twin_list;

MUST_CHECK struct tally_error *twins_open(twin_list *twins, const struct sample_plan *plan,
					  const struct sample_scope *scope);
MUST_CHECK struct tally_error *twins_enable(const twin_list *twins, bool enable);
MUST_CHECK struct tally_error *twins_read(const twin_list *twins, const struct sample_plan *plan,
					  size_t event, struct true_count *count);
void twins_close(twin_list *twins);
