/* The lines of --show-mmap-events, --show-task-events and their like. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "script/printer.h"

static void put_mmap(struct text *out, const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	struct build_id id = { 0 };
	char hex[BUILD_ID_TEXT_SIZE];

	text_printf(out, "PERF_RECORD_MMAP%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		    record->type == PERF_RECORD_MMAP2 ? "2" : "", map->pid, map->tid, map->start,
		    map->length, map->file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		text_append_string(out, map->protection & PROT_EXEC ? "]: x " : "]: r ");
	} else {
		if (map->build_id) {
			id = build_id_from(map->build_id, map->build_id_size);
			text_printf(out, " <%s>", build_id_format(&id, hex));
		} else {
			text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map->major, map->minor,
				    map->inode, map->generation);
		}
		text_printf(out, "]: %c%c%c%c ", map->protection & PROT_READ ? 'r' : '-',
			    map->protection & PROT_WRITE ? 'w' : '-',
			    map->protection & PROT_EXEC ? 'x' : '-',
			    map->flags & MAP_SHARED ? 's' : 'p');
	}
	escape_printable(out, map->path);
}

static void put_switch(struct text *out, const struct record *record)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	bool cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct cursor body = record->body;
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);

	text_printf(out, "PERF_RECORD_SWITCH%s %-11s", cpu_wide ? "_CPU_WIDE" : "",
		    !leaves     ? "IN"
		    : preempted ? "OUT preempt"
				: "OUT");
	if (cpu_wide)
		text_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev", pid, tid);
}

static void put_body(struct text *out, const struct record *record)
{
	const struct record_task *task = &record->task;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		put_mmap(out, record);
		break;
	case PERF_RECORD_COMM:
		text_printf(out, "PERF_RECORD_COMM%s: ",
			    record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "");
		escape_printable(out, record->comm.name);
		text_printf(out, ":%d/%d", record->comm.pid, record->comm.tid);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		text_printf(out, "PERF_RECORD_%s(%d:%d):(%d:%d)",
			    record->type == PERF_RECORD_FORK ? "FORK" : "EXIT", task->pid,
			    task->tid, task->parent_pid, task->parent_tid);
		break;
	case PERF_RECORD_LOST:
		text_printf(out, "PERF_RECORD_LOST lost %" PRIu64, record->lost);
		break;
	default:
		put_switch(out, record);
	}
}

/* The thread that a record is about, which need not be the one that was running. */
static void find_subject(const struct record *record, int32_t *pid, int32_t *tid)
{
	bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
	bool is_comm = record->type == PERF_RECORD_COMM;

	*pid = is_map    ? record->mmap.pid
	       : is_task ? record->task.pid
	       : is_comm ? record->comm.pid
			 : record->pid;
	*tid = is_map    ? record->mmap.tid
	       : is_task ? record->task.tid
	       : is_comm ? record->comm.tid
			 : record->tid;
}

struct tally_error *print_side_record(struct printer *printer, const struct feed_item *record)
{
	struct feed_item shown = *record;
	struct tracked_thread *thread;
	int32_t pid, tid;

	find_subject(&record->record, &pid, &tid);
	TRY(tracker_thread(printer->feed->tracker, pid, tid, &thread));
	if (!record->event->attr.sample_id_all) {
		shown.record.pid = pid;
		shown.record.tid = tid;
		shown.record.cpu = 0;
	}
	print_line_start(printer, &shown, thread);
	put_body(&printer->sink.text, &record->record);
	text_append_char(&printer->sink.text, '\n');
	return NULL;
}
