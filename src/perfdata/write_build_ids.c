#include "perfdata/write_build_ids.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/clock.h"
#include "perfdata/format.h"
#include "perfdata/write_bytes.h"
#include "record/decode.h"
#include "symbol/file/file_stamp.h"

enum {
	ANCESTORS_TRIED = 4
};

static const char kernel_name[] = "[kernel.kallsyms]";

/* The start of an MMAP2 record. */
struct mapping_start {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, file_offset;
	union {
		struct file_number number;
		struct {
			uint8_t size, reserved[3], bytes[BUILD_ID_LIMIT];
		} id;
	};
};

/* The kernel's generations have 32 bits. Those above tell apart what one inode has held. */
static struct file_number number_of(const struct record_mmap *map, uint32_t rewrites)
{
	return (struct file_number){ map->major, map->minor, map->inode,
				     map->generation + ((uint64_t)rewrites << 32) };
}

static struct build_id read_kernel_id(const char *path)
{
	char module[NAME_MAX];

	if (!strcmp(path, kernel_name))
		return build_id_of_kernel(NULL);
	snprintf(module, sizeof(module), "%.*s", (int)strcspn(path + 1, "]"), path + 1);
	return build_id_of_kernel(module);
}

static void put_stamp(struct text *out, const char *path, struct file_number number,
		      struct file_stamp stamp)
{
	size_t start = record_begin(out, TOOL_RECORD_EVENT_UPDATE, 0);

	put_u64(out, EVENT_UPDATE_FILE_STAMP);
	put_u64(out, 0);
	text_append(out, &number, sizeof(number));
	text_append(out, &stamp, sizeof(stamp));
	put_padded(out, path, sizeof(uint64_t));
	record_end(out, start);
}

static struct mapped_file file_of(const struct record_mmap *map)
{
	return (struct mapped_file){ map->pid, map->start, map->start + map->length, map->path,
				     number_of(map, 0) };
}

static pid_t parent_of(const struct noted_build_ids *ids, pid_t pid)
{
	size_t slot = (uint32_t)pid % PARENTS_KEPT;

	return ids->parents[slot].child == pid ? ids->parents[slot].parent : 0;
}

/* An overlay shows stat() another inode than it shows perf, once it has copied a file up. */
static bool may_hide_inodes(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * A path through /proc goes when the process does, which may be at any moment; a descriptor stays.
 * Sets `is_other` if only another file was found in the mapped one's place.
 */
static int hold_file(const struct noted_build_ids *ids, struct mapped_file *file, bool *is_other)
{
	char path[PATH_MAX + PROCESS_PATH_SIZE];
	struct mapped_file relative = *file;

	for (int i = 0; relative.pid && i < ANCESTORS_TRIED; i++) {
		int fd = process_hold_mapped(&relative);

		if (fd >= 0) {
			*file = relative;
			return fd;
		}
		relative.pid = parent_of(ids, relative.pid);
	}
	snprintf(path, sizeof(path), "/proc/%d/root%s", file->pid, file->path);

	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		fd = open(file->path, O_PATH | O_CLOEXEC);
	*is_other = fd >= 0 && file->number.inode &&
		    (file_was_replaced(descriptor_path(fd, path), file->number) ||
		     (!descriptor_has_number(fd, file->number) && !may_hide_inodes(fd)));
	return fd;
}

/* The file is read at once, while it is likeliest to be the one that was mapped. */
static struct tally_error *update_file(struct noted_build_ids *ids, struct noted_file *file,
				       bool is_new, const struct record_mmap *map,
				       struct text *stamps)
{
	struct mapped_file mapped = file_of(map);
	struct file_identity found = { 0 };
	bool has_file = map->path[0] == '/', is_other = false;
	AUTO_CLOSE int held = has_file ? hold_file(ids, &mapped, &is_other) : -1;
	char held_path[PROCESS_PATH_SIZE];
	const char *path = held < 0 ? map->path : descriptor_path(held, held_path);
	struct stat status = { 0 };
	bool is_there = !stat(path, &status);
	bool is_rewritten = !is_new && is_there && !is_other && status.st_ino == map->inode &&
			    timespec_ns(status.st_ctim) != file->changed_ns;

	if (!is_new && !is_rewritten)
		return NULL;
	file->rewrites += is_rewritten;
	file->changed_ns = timespec_ns(status.st_ctim);
	if (is_other)
		found.stamp.kind = FILE_STAMP_REPLACED;
	else
		found.id = build_id_of_file(path);
	if (!is_other && !found.id.size && has_file)
		found.stamp = file_stamp_of(path);
	if (found.stamp.kind)
		put_stamp(stamps, map->path, number_of(map, file->rewrites), found.stamp);
	file->id = found.id;
	file->is_elf = found.id.size || found.stamp.size;
	return file->is_elf ? copies_add_program(&ids->copies, held, &mapped, &found) : NULL;
}

static struct tally_error *find_file(struct noted_build_ids *ids, const struct record_mmap *map,
				     bool in_kernel, struct text *stamps, struct noted_file *found)
{
	struct file_number number = number_of(map, 0);
	size_t known = ids->file_notes.count, slot;
	AUTO_TEXT struct text key = { 0 };

	text_append(&key, &number, sizeof(number));
	text_append_string(&key, map->path);
	TRY(text_check(&key));
	TRY(intern_add(&ids->files, key.bytes, key.length, &slot));
	TRY(array_resize(&ids->file_notes, ids->files.keys.count));

	struct noted_file *file = &ids->file_notes.items[slot];

	if (in_kernel)
		file->id = read_kernel_id(map->path);
	else
		TRY(update_file(ids, file, slot >= known, map, stamps));
	*found = *file;
	return NULL;
}

/* Sets the record's build id, or without one its file's number. */
static void identify_mapping(void *bytes, const struct build_id *id, struct file_number number)
{
	struct mapping_start mapping;

	memcpy(&mapping, bytes, sizeof(mapping));
	mapping.number = id->size ? (struct file_number){ 0 } : number;
	if (id->size) {
		mapping.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		mapping.id.size = id->size;
		memcpy(mapping.id.bytes, id->bytes, sizeof(mapping.id.bytes));
	}
	memcpy(bytes, &mapping, sizeof(mapping));
}

static void put_build_id(struct text *out, const struct build_id *id, uint16_t mode,
			 const char *path)
{
	size_t start = record_begin(out, TOOL_RECORD_BUILD_ID, mode | PERFDATA_MISC_BUILD_ID_SIZE);

	put_u32(out, UINT32_MAX); /* of the host, and no guest */
	text_append(out, id->bytes, id->size);
	text_append_repeated(out, '\0', BUILD_ID_LIMIT - id->size);
	text_append(out, (uint8_t[4]){ id->size }, sizeof(uint8_t[4]));
	put_padded(out, path, STORED_STRING_ALIGNMENT);
	record_end(out, start);
}

/* Sets `is_stated` unless the path stands for another build already. */
static struct tally_error *state_id(struct noted_build_ids *ids, const struct build_id *id,
				    uint16_t mode, const char *path, bool *is_stated)
{
	size_t slot;

	TRY(intern_add(&ids->paths, path, strlen(path), &slot));
	if (slot == ids->path_ids.count) {
		TRY(array_push(&ids->path_ids, *id));
		put_build_id(&ids->records, id, mode, path);
	}
	*is_stated = build_id_equal(&ids->path_ids.items[slot], id);
	return text_check(&ids->records);
}

struct tally_error *build_ids_note(struct noted_build_ids *ids, void *mapping, size_t size,
				   struct text *stamps)
{
	struct cursor bytes = cursor_over(mapping, size, BYTE_ORDER == BIG_ENDIAN);
	struct noted_file file;
	struct record record;
	bool is_stated = false;

	if (!record_decode(&(struct perf_event_attr){ 0 }, bytes, &record) ||
	    (record.misc & (PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_MMAP_BUILD_ID)))
		return NULL;

	uint16_t mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	struct record_mmap *map = &record.mmap;

	if (in_kernel && !strncmp(map->path, kernel_name, strlen(kernel_name)))
		map->path = kernel_name;

	const struct mapped_file mapped = file_of(map);

	if (!in_kernel && (path_is_anonymous(map->path) || path_is_jitdump(map->path)))
		return copies_add_jit(&ids->copies, &mapped, stamps);
	if (!in_kernel && map->path[0] != '/' && strcmp(map->path, "[vdso]"))
		return NULL;
	TRY(find_file(ids, map, in_kernel, stamps, &file));
	if (!in_kernel && !file.is_elf && map->path[0] == '/')
		TRY(copies_add_jit(&ids->copies, &mapped, stamps));
	if (file.id.size)
		TRY(state_id(ids, &file.id, mode, map->path, &is_stated));
	if (record.type == PERF_RECORD_MMAP2 && !is_stated)
		identify_mapping(mapping, &file.id, number_of(map, file.rewrites));
	return NULL;
}

struct tally_error *build_ids_note_fork(struct noted_build_ids *ids,
					const struct perf_event_header *fork, struct text *stamps)
{
	struct cursor in = cursor_over(fork, fork->size, BYTE_ORDER == BIG_ENDIAN);

	cursor_bytes(&in, sizeof(*fork));

	uint32_t child = cursor_u32(&in), parent = cursor_u32(&in);

	if (child == parent) /* a thread */
		return NULL;
	ids->parents[child % PARENTS_KEPT].child = (pid_t)child;
	ids->parents[child % PARENTS_KEPT].parent = (pid_t)parent;
	return copies_add_child(&ids->copies, (pid_t)parent, (pid_t)child, stamps);
}

void build_ids_free(struct noted_build_ids *ids)
{
	copies_free(&ids->copies);
	intern_free(&ids->files);
	array_free(&ids->file_notes);
	intern_free(&ids->paths);
	array_free(&ids->path_ids);
	text_free(&ids->records);
}
