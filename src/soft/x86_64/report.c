#include "soft/x86_64/report.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "soft/x86_64/stream.h"

enum {
	ANSWER_PATIENCE_SECONDS = 300
};

uint32_t report_file(const char *path)
{
	struct session *shared = process.view.shared;
	size_t size = strlen(path) + 1;
	uint32_t hash = 0;

	for (size_t i = 0; i < size; i++)
		hash = hash * 31 + (uint8_t)path[i];

	_Atomic uint32_t *bucket = &shared->file_buckets[hash % SESSION_FILE_BUCKETS];
	uint32_t number = *bucket, first = number;
	struct session_file *file;

	for (; number; number = file->next) {
		file = session_pool_at(shared, number);
		if (!strcmp(file->path, path))
			return number;
	}
	number = session_allocate(shared, sizeof(*file) + size);
	if (!number)
		return 0;
	file = session_pool_at(shared, number);
	memcpy(file->path, path, size);
	do
		file->next = first;
	while (!atomic_compare_exchange_weak(bucket, &first, number));
	return number;
}

uint32_t report_descriptor(int fd)
{
	char path[PATH_MAX];

	return path_of_descriptor(fd, path) ? report_file(path) : 0;
}

static void ask_for_triggers(const struct thread *thread, uint32_t number)
{
	struct session_file *file = session_pool_at(process.view.shared, number);

	/* Names that start with two slashes are not files. */
	if (file->answered || (file->path[0] == '/' && file->path[1] == '/'))
		return;

	struct question_message *question =
		stream_begin(thread, MESSAGE_QUESTION, sizeof(*question));

	if (!question)
		return;
	question->file = number;
	stream_end(&question->header, sizeof(*question));
	stream_ring_doorbell();
	for (int i = 0; !file->answered && i < ANSWER_PATIENCE_SECONDS && stream_is_read(thread);
	     i++)
		kernel_call(SYS_futex, &file->answered, FUTEX_WAIT, 0,
			    &(struct timespec){ .tv_sec = 1 });
}

void report_map(struct thread *thread, const struct region *region)
{
	struct map_message *map = stream_begin(thread, MESSAGE_MAP, sizeof(*map));

	if (!map)
		return;
	map->address = region->start;
	map->length = region->end - region->start;
	map->offset = region->offset;
	map->file = region->file;
	map->protection = region->protection;
	map->flags = region->shared ? MAP_SHARED : MAP_PRIVATE;
	stream_end(&map->header, sizeof(*map));
	if (process.settings.triggers && region->file && (region->protection & PROT_EXEC))
		ask_for_triggers(thread, region->file);
}

void report_task(const struct thread *thread, enum message_type type)
{
	struct task_message *task = stream_begin(thread, type, sizeof(*task));

	if (!task)
		return;
	task->parent_pid = thread->birth.parent_pid;
	task->parent_tid = thread->birth.parent_tid;
	if (type == MESSAGE_EXIT)
		task->parent_pid = task->parent_tid = (pid_t)kernel_call(SYS_getppid);
	stream_end(&task->header, sizeof(*task));
}

void report_name(const struct thread *thread, struct session_thread *record, const char comm[16],
		 bool by_exec)
{
	struct name_message *name = stream_begin(thread, MESSAGE_NAME, sizeof(*name));

	if (record)
		memcpy(record->comm, comm, sizeof(record->comm));
	if (!name)
		return;
	if (record) {
		name->header.pid = record->pid;
		name->header.tid = record->tid;
	}
	memcpy(name->comm, comm, sizeof(name->comm));
	name->by_exec = by_exec;
	stream_end(&name->header, sizeof(*name));
}

void report_own_name(const struct thread *thread, bool by_exec)
{
	char comm[16] = "";

	kernel_call(SYS_prctl, PR_GET_NAME, comm);
	report_name(thread, thread->record, comm, by_exec);
}
