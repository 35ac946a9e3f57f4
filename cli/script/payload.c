/*
 * A tracepoint's payload. The recording brings the program that prints it, and libtraceevent runs
 * that unchecked: a damaged one can divide by zero or follow a wild pointer. Such a fault is the
 * file's, and is reported as that.
 */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>

#include "base/escape.h"
#include "common/message.h"
#include "perfdata/stream.h"
#include "script/printer.h"

static sigjmp_buf escape_from_library;
static volatile sig_atomic_t is_in_library;

static void on_fault(int number)
{
	/* Elsewhere the handler has been reset, so the fault repeats and takes its usual course. */
	if (is_in_library)
		siglongjmp(escape_from_library, number);
}

static struct tally_error *catch_faults(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
	static char spare_stack[64 * 1024];
	const stack_t stack = { .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) };
	const struct sigaction action = { .sa_handler = on_fault,
					  .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK) };
	bool failed = sigaltstack(&stack, NULL);

	for (size_t i = 0; i < COUNT_OF(faults) && !failed; i++)
		failed = sigaction(faults[i], &action, NULL);
	return failed ? error_system(errno, "cannot handle signals") : NULL;
}

static const char *name_kernel_function(void *context, uint64_t address, uint64_t *start)
{
	struct tracker *tracker = context;
	struct thread *idle;
	struct place place;

	if (error_discard(tracker_thread(tracker, 0, 0, &idle)) ||
	    error_discard(
		    tracker_locate(tracker, idle, PERF_RECORD_MISC_KERNEL, address, &place)) ||
	    !place.symbol)
		return NULL;
	*start = place.symbol->start;
	return place.symbol->name;
}

static struct tally_error *format_payload(struct printer *printer,
					  const struct perfdata_record *sample, const char **text)
{
	struct replay *replay = &printer->playback->replay;

	if (!printer->payloads) {
		TRY(catch_faults());
		TRY(payload_printer_open(&replay->header->tracing, &printer->payloads));
		TRY(payload_printer_name_with(printer->payloads, name_kernel_function,
					      replay->tracker));
	}
	return payload_print(printer->payloads, sample->event->attr.config,
			     sample->record.sample.raw, text);
}

static struct tally_error *damaged(const struct printer *printer,
				   const struct perfdata_record *sample)
{
	return error_with_remedy(
		error_corrupt(perfdata_name(printer->playback->replay.file), sample->offset,
			      "a sample of %s does not fit that tracepoint's format",
			      sample->event->name),
		"-F -trace prints the samples without their payloads");
}

struct tally_error *print_payload(struct printer *printer, const struct perfdata_record *sample)
{
	const char *text = NULL;

	if (sigsetjmp(escape_from_library, false)) {
		/* The library's memory cannot be trusted now, so nothing is freed. */
		error_discard(sink_flush(&printer->sink));
		_exit(report_error(damaged(printer, sample)));
	}
	is_in_library = true;

	struct tally_error *error = format_payload(printer, sample, &text);

	is_in_library = false;
	TRY(error);
	if (!text)
		return damaged(printer, sample);
	escape_printable(&printer->sink.text, text);
	return NULL;
}
