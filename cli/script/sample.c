/* The line of one sample. This is the hot path, so it formats numbers without printf. */
#include "base/escape.h"
#include "profile/srcline.h"
#include "script/printer.h"

enum {
	ADDRESS_WIDTH = 16,
	COMM_WIDTH = 16,
	FIELDS_OF_BRANCHES = FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF,
};

/* Right-aligned in `width` columns, at most 20. */
static inline void put_number(struct text *out, uint64_t value, unsigned base, size_t width,
			      char pad)
{
	char digits[20];
	size_t first = sizeof(digits);

	memset(digits, pad, sizeof(digits));
	do {
		digits[--first] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	first = MIN(first, sizeof(digits) - width);
	text_append(out, digits + first, sizeof(digits) - first);
}

static void put_hex(struct text *out, uint64_t value, size_t width)
{
	put_number(out, value, 16, width, ' ');
}

static void put_decimal(struct text *out, uint64_t value, size_t width, char pad)
{
	put_number(out, value, 10, width, pad);
}

static void put_id(struct text *out, int32_t id, size_t width)
{
	if (id >= 0)
		put_decimal(out, (uint64_t)id, width, ' ');
	else
		text_printf(out, "%*d", (int)width, id);
}

static void put_padded(struct text *out, const char *name, size_t width)
{
	size_t start = out->length;

	escape_printable(out, name);
	text_align_right(out, start, width);
}

static void put_symbol(struct text *out, const struct place *place, bool with_offset)
{
	escape_printable(out, place_symbol_name(place));
	if (!place->symbol || !with_offset)
		return;
	text_append_string(out, "+0x");
	put_hex(out, place->position - place->symbol->start, 0);
}

static void put_dso(struct text *out, const struct place *place)
{
	text_append_char(out, '(');
	escape_printable(out, place->is_inlined ? "inlined" : place_dso_path(place));
	text_append_char(out, ')');
}

static void put_names(struct text *out, const struct place *place, unsigned fields)
{
	if (fields & FIELD_SYM) {
		text_append_char(out, ' ');
		put_symbol(out, place, fields & FIELD_SYMOFF);
	}
	if (fields & FIELD_DSO) {
		text_append_char(out, ' ');
		put_dso(out, place);
	}
}

static struct tally_error *put_source_line(struct text *out, const struct place *place,
					   unsigned fields)
{
	AUTO_TEXT struct text line = { 0 };

	if (!(fields & FIELD_SRCLINE) || !place->dso)
		return NULL;
	TRY(srcline_describe(place, &line));
	text_append_string(out, "\n  ");
	escape_printable(out, text_string(&line));
	return NULL;
}

static bool shows_chain(const struct printer *printer, const struct recorded_event *event)
{
	return printer->fields.items[event->index] & FIELD_IP && !printer->hides_chains &&
	       event_has_chains(&event->attr);
}

void print_line_start(struct printer *printer, const struct perfdata_record *record,
		      const struct thread *thread)
{
	unsigned fields = printer->fields.items[record->event->index];
	const struct record *from = &record->record;
	struct text *out = &printer->sink.text;

	if (fields & FIELD_COMM) {
		put_padded(out, thread->comm, shows_chain(printer, record->event) ? 0 : COMM_WIDTH);
		text_append_char(out, ' ');
	}
	if (fields & (FIELD_PID | FIELD_TID)) {
		put_id(out, fields & FIELD_PID ? from->pid : from->tid, 5);
		if (fields & FIELD_PID && fields & FIELD_TID) {
			size_t slash = out->length;

			text_append_char(out, '/');
			put_id(out, from->tid, 0);
			text_align_left(out, slash, 6);
		}
		text_append_char(out, ' ');
	}
	if (fields & FIELD_CPU) {
		text_append_char(out, '[');
		if (from->cpu >= 0)
			put_decimal(out, (uint64_t)from->cpu, 3, '0');
		else
			text_printf(out, "%03d", from->cpu);
		text_append_string(out, "] ");
	}
	if (fields & FIELD_TIME) {
		uint64_t fraction = from->time % NS_PER_SECOND;

		put_decimal(out, from->time / NS_PER_SECOND, 5, ' ');
		text_append_char(out, '.');
		put_decimal(out, printer->nanoseconds ? fraction : fraction / 1000,
			    printer->nanoseconds ? 9 : 6, '0');
		text_append_string(out, ": ");
	}
}

/* A frame's line depends only on its place, so each is formatted once. */
static struct tally_error *put_frame(struct printer *printer, const struct place *place,
				     unsigned fields)
{
	struct text *out = &printer->sink.text;
	size_t start = out->length;

	if (place->number >= printer->frame_lines.count)
		TRY(array_resize(&printer->frame_lines, (size_t)place->number + 1));

	struct frame_line *line = &printer->frame_lines.items[place->number];

	if (line->text && line->fields == fields) {
		text_append(out, line->text, line->length);
		return NULL;
	}
	text_append_char(out, '\t');
	put_hex(out, place->position, ADDRESS_WIDTH);
	put_names(out, place, fields);
	TRY(put_source_line(out, place, fields));
	text_append_char(out, '\n');
	TRY(text_check(out));
	if (line->text)
		return NULL;
	line->length = (uint32_t)(out->length - start);
	line->fields = fields;
	line->text = arena_strndup(&printer->arena, out->bytes + start, line->length);
	return line->text ? NULL : error_no_memory();
}

static struct tally_error *put_ip(struct printer *printer, const struct perfdata_record *sample,
				  const struct thread *thread, unsigned fields)
{
	const struct record *record = &sample->record;
	struct text *out = &printer->sink.text;
	const struct place *place;

	fields &= FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE;
	if (shows_chain(printer, sample->event)) {
		TRY(playback_chain(printer->playback, sample, &printer->chain));
		text_append_char(out, '\n');
		array_for_each(frame, &printer->chain)
			TRY(put_frame(printer, *frame, fields));
		return NULL;
	}
	text_append_char(out, ' ');
	put_hex(out, record->sample.ip, ADDRESS_WIDTH);
	if (!fields)
		return NULL;
	TRY(tracker_resolve(printer->playback->replay.tracker, thread, record_mode(record),
			    record->sample.ip, &place));
	put_names(out, place, fields);
	return put_source_line(out, place, fields);
}

static bool counts_page_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct tally_error *put_data_address(struct printer *printer,
					    const struct perfdata_record *sample,
					    const struct thread *thread, unsigned fields)
{
	uint64_t address = sample->record.sample.address;
	struct place place;

	put_hex(&printer->sink.text, address, ADDRESS_WIDTH);
	if (!counts_page_faults(&sample->event->attr) || !(fields & (FIELD_SYM | FIELD_DSO)))
		return NULL;
	TRY(tracker_locate(printer->playback->replay.tracker, thread,
			   PERF_RECORD_MISC_CPUMODE_UNKNOWN, address, &place));
	put_names(&printer->sink.text, &place, fields);
	return NULL;
}

/* `style` is one of FIELDS_OF_BRANCHES. */
static struct tally_error *put_branch_end(struct printer *printer, const struct thread *thread,
					  uint64_t address, unsigned style, bool with_dso)
{
	static const struct place unresolved;
	const struct place *place = &unresolved;
	struct text *out = &printer->sink.text;

	if (with_dso || style != FIELD_BRSTACK)
		TRY(tracker_resolve(printer->playback->replay.tracker, thread,
				    PERF_RECORD_MISC_CPUMODE_UNKNOWN, address, &place));
	if (style == FIELD_BRSTACKOFF && place->dso)
		address = place->position - place->dso->base;
	if (style == FIELD_BRSTACKSYM) {
		put_symbol(out, place, true);
	} else {
		text_append(out, "0x", 2);
		put_hex(out, address, 0);
	}
	if (with_dso)
		put_dso(out, place);
	text_append_char(out, '/');
	return NULL;
}

static struct tally_error *put_branches(struct printer *printer, const struct record_sample *sample,
					const struct thread *thread, unsigned fields)
{
	unsigned styles = fields & FIELDS_OF_BRANCHES,
		 style = styles & -styles; /* the first wins */
	struct text *out = &printer->sink.text;

	for (size_t i = 0; i < sample->branch_count; i++) {
		struct branch_entry branch = sample_branch(sample, i);
		char flags[] = "-/-/-/";

		if (branch.predicted || branch.mispredicted)
			flags[0] = branch.predicted ? 'P' : 'M';
		if (branch.in_transaction)
			flags[2] = 'X';
		if (branch.aborted)
			flags[4] = 'A';
		if (style != FIELD_BRSTACKSYM)
			text_append_char(out, ' ');
		TRY(put_branch_end(printer, thread, branch.from, style, fields & FIELD_DSO));
		TRY(put_branch_end(printer, thread, branch.to, style, fields & FIELD_DSO));
		text_append(out, flags, strlen(flags));
		put_decimal(out, branch.cycles, 0, ' ');
		text_append_char(out, '/');
		text_append_string(out, branch_type_name(branch.type));
		text_append_char(out, ' ');
	}
	return NULL;
}

struct tally_error *print_sample(struct printer *printer, const struct perfdata_record *sample,
				 const struct thread *thread)
{
	unsigned fields = printer->fields.items[sample->event->index];
	const struct record_sample *values = &sample->record.sample;
	struct text *out = &printer->sink.text;

	if (!fields)
		return NULL;
	print_line_start(printer, sample, thread);
	if (fields & FIELD_PERIOD) {
		put_decimal(out, values->period, 10, ' ');
		text_append_char(out, ' ');
	}
	if (fields & FIELD_EVENT) {
		put_padded(out, sample->event->name, printer->event_name_width);
		text_append_string(out, ": ");
	}
	if (fields & FIELD_TRACE)
		TRY(print_payload(printer, sample));
	if (fields & FIELD_ADDR)
		TRY(put_data_address(printer, sample, thread, fields));
	if (fields & FIELD_DATA_SRC)
		print_data_source(out, values->data_source, &printer->data_source_width);
	if (fields & FIELD_WEIGHT)
		put_decimal(out, values->weight, ADDRESS_WIDTH, ' ');
	if (fields & FIELD_INS_LAT)
		put_decimal(out, values->instruction_latency, ADDRESS_WIDTH, ' ');
	if (fields & FIELD_IP)
		TRY(put_ip(printer, sample, thread, fields));
	if (fields & FIELDS_OF_BRANCHES)
		TRY(put_branches(printer, values, thread, fields));
	text_append_char(out, '\n');
	return NULL;
}
