/* Tracepoints' payloads. Each leaves a gap in the output, and the gaps are filled in batches. */
#include "base/escape.h"
#include "perfdata/stream.h"
#include "script/printer.h"

enum {
	BATCH_BYTES = 128 << 10
};

static const char *name_kernel_function(void *context, uint64_t address, uint64_t *start)
{
	struct tracker *tracker = context;
	struct tracked_thread *idle;
	struct code_point point;

	if (error_discard(tracker_thread(tracker, 0, 0, &idle)) ||
	    error_discard(
		    tracker_locate(tracker, idle, PERF_RECORD_MISC_KERNEL, address, &point)) ||
	    !point.symbol)
		return NULL;
	*start = point.symbol->start;
	return point.symbol->name;
}

struct tally_error *print_payload(struct printer *printer, const struct feed_item *sample)
{
	struct payload_helper *helper = &printer->payloads;

	helper->data = &printer->feed->header->tracing;
	helper->namer = name_kernel_function;
	helper->context = printer->feed->tracker;
	payload_helper_add(helper, sample->event->attr.config, sample->record.sample.raw);
	return array_push(&printer->gaps, (struct payload_gap){ printer->sink.text.length,
								sample->event, sample->offset });
}

static struct tally_error *damaged(const struct printer *printer, const struct payload_gap *gap)
{
	return error_with_remedy(
		error_corrupt(perfdata_name(printer->feed->file), gap->offset,
			      "a sample of %s does not fit that tracepoint's format",
			      gap->event->name),
		"-F -trace prints the samples without their payloads");
}

/* Appends `gappy` with the texts in its gaps, or as far as there are texts. */
static struct tally_error *fill_gaps(struct printer *printer, const struct text *gappy,
				     struct cursor texts)
{
	struct text *out = &printer->sink.text;
	size_t done = 0;

	array_for_each(gap, &printer->gaps) {
		text_append(out, text_string(gappy) + done, gap->at - done);
		done = gap->at;
		if (!texts.left)
			return damaged(printer, gap);
		escape_printable(out, cursor_string(&texts));
	}
	text_append(out, text_string(gappy) + done, gappy->length - done);
	return NULL;
}

struct tally_error *finish_payloads(struct printer *printer)
{
	AUTO_TEXT struct text texts = { 0 }, gappy = { 0 };

	if (!printer->gaps.count)
		return NULL;
	gappy = printer->sink.text;
	printer->sink.text = (struct text){ 0 };

	struct tally_error *error =
		text_check(&gappy) ?: payload_helper_print(&printer->payloads, &texts);

	error = error ?: fill_gaps(printer, &gappy, cursor_over(texts.bytes, texts.length, false));
	printer->gaps.count = 0;
	return error;
}

struct tally_error *flush_if_full(struct printer *printer)
{
	if (printer->gaps.count &&
	    printer->sink.text.length + printer->payloads.requests.length < BATCH_BYTES)
		return NULL;
	TRY(finish_payloads(printer));
	return sink_flush_if_full(&printer->sink);
}
