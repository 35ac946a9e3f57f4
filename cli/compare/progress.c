#include "compare/progress.h"

#include <stdio.h>

#include "base/clock.h"
#include "common/message.h"

struct progress progress_begin(bool wanted)
{
	return (struct progress){
		.visible = wanted && is_fancy_terminal(STDERR_FILENO),
		.began_ns = monotonic_ns(),
	};
}

void progress_step(void *context, size_t done, size_t total, const char *activity)
{
	static const char bar[] = "########################";
	const int width = sizeof(bar) - 1;
	const struct progress *progress = context;
	double spent = (double)(monotonic_ns() - progress->began_ns) / 1e9;

	if (!progress->visible)
		return;
	fprintf(stderr, ERASE_LINE "[%-*.*s] %zu/%zu %s", width, (int)(width * done / total), bar,
		done + 1, total, activity);
	if (done)
		fprintf(stderr, ", %.0f s left", spent / (double)done * (double)(total - done));
}

void progress_end(struct progress *progress)
{
	if (progress->visible)
		fputs(ERASE_LINE, stderr);
}
