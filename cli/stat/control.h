/* --control: perf's protocol for turning the count on and off from outside. */
#pragma once

#include "base/error.h"

struct control {
	int fd; /* commands come in here; -1 for none */
	int ack_fd;
	bool owns_fds;
	char pending[64];
	size_t pending_length;
};

#define CONTROL_NONE ((struct control){ .fd = -1, .ack_fd = -1 })

enum control_command {
	CONTROL_NOTHING,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING
};

/* fifo:CTL[,ACK] or fd:CTL[,ACK]. Takes NULL. */
MUST_CHECK struct tally_error *control_open(struct control *control, const char *spec);

/* Takes in what has arrived, once poll(2) says so. At the end of the input `fd` becomes -1. */
MUST_CHECK struct tally_error *control_receive(struct control *control);

/* The next command that has arrived. Acknowledge it once it has taken effect. */
enum control_command control_next(struct control *control);
MUST_CHECK struct tally_error *control_acknowledge(const struct control *control);

void control_close(struct control *control);
