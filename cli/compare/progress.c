#include "compare/progress.h"

#include <stdio.h>

#include "base/clock.h"
#include "common/message.h"

struct progress progress_begin(size_t total, bool wanted)
{
	return (struct progress){
		.visible = wanted && is_fancy_terminal(STDERR_FILENO),
		.total = total,
		.began_ns = monotonic_ns(),
	};
}

void progress_step(struct progress *progress, const char *activity)
{
	static const char bar[] = "########################";
	const int width = sizeof(bar) - 1;
	size_t done = progress->done++;
	double spent = (double)(monotonic_ns() - progress->began_ns) / 1e9;

	if (!progress->visible)
		return;
	fprintf(stderr, ERASE_LINE "[%-*.*s] %zu/%zu %s", width,
		(int)(width * done / progress->total), bar, done + 1, progress->total, activity);
	if (done)
		fprintf(stderr, ", %.0f s left",
			spent / (double)done * (double)(progress->total - done));
}

void progress_end(struct progress *progress)
{
	if (progress->visible)
		fputs(ERASE_LINE, stderr);
}
