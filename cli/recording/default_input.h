/* The recording to read when -i names none. */
#pragma once

/* As in perf, a pipe on standard input ("-"), unless it is empty or idle; or else perf.data. */
const char *default_recording(void);
