/* The sections of a recording that is not in pipe mode: events, data and features. */
#pragma once

#include "perfdata/header.h"

struct layout {
	uint64_t file_size;
	uint64_t data_start, data_end;
	bool is_unfinished;  /* the data has no stated end, and no features follow it */
	bool lacks_features; /* the file ends among them */
};

/* Reads all but the data from `fd`, which must be seekable. `header` has its byte order set. */
MUST_CHECK struct tally_error *layout_read(int fd, const char *name, struct perfdata_header *header,
					   struct layout *layout);
