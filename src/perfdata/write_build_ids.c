#include "perfdata/write_build_ids.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "perfdata/format.h"
#include "perfdata/write_bytes.h"
#include "record/decode.h"
#include "symbol/file_stamp.h"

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

/* `path` is where this process finds the file. */
static void read_file(struct noted_file *file, const struct record_mmap *map, const char *path,
		      struct text *stamps)
{
	bool is_replaced = file_was_replaced(path, number_of(map, 0));
	struct file_stamp stamp = { FILE_STAMP_REPLACED };

	file->id = is_replaced ? (struct build_id){ 0 } : build_id_of_file(path);
	if (file->id.size || map->path[0] != '/')
		return;
	if (!is_replaced)
		stamp = file_stamp_of(path);
	if (stamp.kind)
		put_stamp(stamps, map->path, number_of(map, file->rewrites), stamp);
}

/* The file is read at once, while it is likeliest to be the one that was mapped. */
static void update_file(struct noted_file *file, bool is_new, const struct record_mmap *map,
			struct text *stamps)
{
	char in_root[PATH_MAX + sizeof("/proc/-2147483648/root")];
	struct stat status = { 0 };

	/* The process's own root comes first, since it may be in a container. */
	snprintf(in_root, sizeof(in_root), "/proc/%d/root%s", map->pid, map->path);

	/* That path goes when the process does, which may be at any moment. A descriptor stays. */
	AUTO_CLOSE int held = open(in_root, O_PATH | O_CLOEXEC);

	snprintf(in_root, sizeof(in_root), "/proc/self/fd/%d", held);

	const char *path = held < 0 ? map->path : in_root;
	bool is_there = !stat(path, &status);
	bool is_rewritten = !is_new && is_there && status.st_ino == map->inode &&
			    timespec_ns(status.st_ctim) != file->changed_ns &&
			    !file_was_replaced(path, number_of(map, 0));

	if (!is_new && !is_rewritten)
		return;
	file->rewrites += is_rewritten;
	file->changed_ns = timespec_ns(status.st_ctim);
	read_file(file, map, path, stamps);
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
		update_file(file, slot >= known, map, stamps);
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
	if (!in_kernel && (map->path[0] != '/' || map->path[1] == '/') &&
	    strcmp(map->path, "[vdso]"))
		return NULL;
	TRY(find_file(ids, map, in_kernel, stamps, &file));
	if (file.id.size)
		TRY(state_id(ids, &file.id, mode, map->path, &is_stated));
	if (record.type == PERF_RECORD_MMAP2 && !is_stated)
		identify_mapping(mapping, &file.id, number_of(map, file.rewrites));
	return NULL;
}

void build_ids_free(struct noted_build_ids *ids)
{
	intern_free(&ids->files);
	array_free(&ids->file_notes);
	intern_free(&ids->paths);
	array_free(&ids->path_ids);
	text_free(&ids->records);
}
