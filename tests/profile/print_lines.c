/* print_lines FILE: each sample's function and source line, then the losses and kinds of caveat. */
#include <stdio.h>

#include <tally/recording.h>

int main(int argc, char **argv)
{
	const struct tally_recorded_sample *sample;
	const struct tally_frame *const *frames;
	struct tally_recording *recording;
	enum tally_caveat_kind kind;
	const char *file;
	unsigned line;
	size_t count;

	if (argc < 2 || tally_recording_open(argv[1], NULL, &recording))
		return 1;
	while (!tally_recording_next(recording, &sample) && sample) {
		if (tally_recording_stack(recording, &frames, &count) ||
		    tally_recording_line(recording, frames[0], &file, &line))
			return 1;
		printf("%s %s:%u\n", frames[0]->function ? frames[0]->function : "?",
		       file ? file : "?", line);
	}
	printf("lost %u\n", (unsigned)tally_recording_lost(recording));
	for (size_t i = 0; tally_recording_caveat(recording, i, &kind); i++)
		printf("caveat %d\n", (int)kind);
	tally_recording_close(recording);
	return 0;
}
