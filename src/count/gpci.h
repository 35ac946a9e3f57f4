/* The result of H_GetPerformanceCounterInfo, the call behind POWER's hv_gpci events. */
#pragma once

#include "machine/machine.h"

enum {
	GPCI_HEADER_SIZE = 32,
	GPCI_ELEMENTS_LIMIT = 4064, /* bytes */
	GPCI_LENGTH_LIMIT = 8,
};

struct gpci_buffer {
	uint32_t request;
	uint32_t starting_index;
	uint16_t secondary_index;
	uint16_t element_count;
	uint32_t detail_code;
	uint16_t element_size;
	uint8_t version_in, version_out;
	const uint8_t *elements; /* points into the bytes that were parsed */
};

/* Big-endian bytes within each element. */
struct gpci_counter {
	const char *name;
	uint64_t offset, length;
};

typedef ARRAY(struct gpci_counter) gpci_counter_list;

/* Sets `bytes` from a file that holds them as they are, or in hex. */
MUST_CHECK struct tally_error *gpci_read_file(const char *path, struct text *bytes);
MUST_CHECK struct tally_error *gpci_parse(const void *bytes, size_t size,
					  struct gpci_buffer *buffer);

/* Those that the machine's sysfs gives for a request, by offset. None without the PMU. */
MUST_CHECK struct tally_error *gpci_counters(struct tally_machine *machine, uint32_t request,
					     gpci_counter_list *counters);

/* Whether it has a length of 1 to 8, and lies inside an element. */
bool gpci_counter_fits(const struct gpci_buffer *buffer, const struct gpci_counter *counter);

/* The counter must fit. */
uint64_t gpci_value(const struct gpci_buffer *buffer, size_t element,
		    const struct gpci_counter *counter);

/* Leaves only the counter at that place, under its name in sysfs if it has one. */
MUST_CHECK struct tally_error *gpci_keep_one(struct tally_machine *machine, uint64_t offset,
					     uint64_t length, gpci_counter_list *counters);

/* An error unless there are counters, and each fits in an element. */
MUST_CHECK struct tally_error *gpci_check_counters(const struct tally_machine *machine,
						   const struct gpci_buffer *buffer,
						   const gpci_counter_list *counters);
