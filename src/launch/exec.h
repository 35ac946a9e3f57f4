/* The last step of a workload's own process. */
#pragma once

#include "soft/host/soft.h"

/* execvp(), on the software PMU unless `soft` is NULL. Returns only on failure, with an errno. */
int exec_command(struct soft_pmu *soft, char *const argv[]);
