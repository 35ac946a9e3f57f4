/*
 * Prints each sample of a recording with its stack, and then what to know before trusting them.
 *
 *   read_recording [FILE]
 *
 * Build it with: cc read_recording.c $(pkg-config --cflags --libs tally-recording)
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tally/recording.h>

/* Names come from files, and must not drive the terminal. */
static void print_name(const char *before, const char *name)
{
	fputs(before, stdout);
	for (name = name ? name : "[unknown]"; *name; name++)
		putchar(isprint((unsigned char)*name) ? *name : '?');
}

static struct tally_error *print_samples(struct tally_recording *recording)
{
	for (;;) {
		const struct tally_recorded_sample *sample;
		const struct tally_frame *const *frames;
		struct tally_error *error = tally_recording_next(recording, &sample);
		size_t count;

		if (error || !sample)
			return error;
		error = tally_recording_stack(recording, &frames, &count);
		if (error)
			return error;
		print_name("", sample->comm);
		printf(" %d: %" PRIu64, sample->tid, sample->period);
		print_name(" ", sample->event);
		putchar('\n');
		for (size_t i = 0; i < count; i++) {
			print_name("\t", frames[i]->function);
			print_name(" (", frames[i]->object);
			puts(")");
		}
	}
}

int main(int argc, char **argv)
{
	struct tally_recording *recording;
	struct tally_error *error =
		tally_recording_open(argc > 1 ? argv[1] : "perf.data", NULL, &recording);
	const char *caveat;

	if (!error)
		error = print_samples(recording);
	for (size_t i = 0; !error && (caveat = tally_recording_caveat(recording, i, NULL)); i++)
		fprintf(stderr, "note: %s\n", caveat);
	tally_recording_close(recording);
	if (!error)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", tally_error_message(error));
	tally_error_free(error);
	return EXIT_FAILURE;
}
