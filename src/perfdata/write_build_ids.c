#include "perfdata/write_build_ids.h"

#include <stdio.h>

#include "perfdata/format.h"
#include "perfdata/write_bytes.h"
#include "sample/decode.h"

static const char kernel_name[] = "[kernel.kallsyms]";

/* The start of an MMAP2 record that has a build id in place of its device and inode. */
struct identified_mapping {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, file_offset;
	uint8_t id_size, reserved[3], id[BUILD_ID_LIMIT];
};

/* The process's own root comes first, since it may be in a container. */
static struct build_id read_build_id(const struct record_mmap *map, bool in_kernel)
{
	char name[PATH_MAX + sizeof("/proc/-2147483648/root")];

	if (in_kernel && !strcmp(map->path, kernel_name))
		return build_id_of_kernel(NULL);
	if (in_kernel) {
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(map->path + 1, "]"),
			 map->path + 1);
		return build_id_of_kernel(name);
	}
	snprintf(name, sizeof(name), "/proc/%d/root%s", map->pid, map->path);
	return build_id_of_file(access(name, R_OK) ? map->path : name);
}

/* `slot` is valid until the table's next use. */
static struct tally_error *find_slot(struct build_id_table *table, const void *key, size_t length,
				     struct build_id **slot, bool *is_new)
{
	size_t number;

	TRY(intern_add(&table->keys, key, length, &number));
	*is_new = number == table->ids.count;
	TRY(array_resize(&table->ids, table->keys.keys.count));
	*slot = &table->ids.items[number];
	return NULL;
}

/* The file is read at once, while it is likeliest to be the one that was mapped. */
static struct tally_error *find_build_id(struct noted_build_ids *ids, const struct record_mmap *map,
					 bool in_kernel, struct build_id *id)
{
	const uint64_t file[] = { map->major, map->minor, map->inode, map->generation };
	AUTO_TEXT struct text key = { 0 };
	struct build_id *slot;
	bool is_new;

	text_append(&key, file, sizeof(file));
	text_append_string(&key, map->path);
	TRY(text_check(&key));
	TRY(find_slot(&ids->by_file, key.bytes, key.length, &slot, &is_new));
	if (is_new)
		*slot = read_build_id(map, in_kernel);
	*id = *slot;
	return NULL;
}

static void identify_mapping(void *bytes, const struct build_id *id)
{
	struct identified_mapping mapping;

	memcpy(&mapping, bytes, sizeof(mapping));
	mapping.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	mapping.id_size = id->size;
	memset(mapping.reserved, 0, sizeof(mapping.reserved));
	memcpy(mapping.id, id->bytes, sizeof(mapping.id));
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

struct tally_error *build_ids_note(struct noted_build_ids *ids, void *mapping, size_t size)
{
	struct cursor bytes = cursor_over(mapping, size, BYTE_ORDER == BIG_ENDIAN);
	struct build_id id, *stated;
	struct record record;
	bool is_new;

	if (!record_decode(&(struct perf_event_attr){ 0 }, bytes, &record) ||
	    (record.misc & PERF_RECORD_MISC_MMAP_DATA))
		return NULL;

	uint16_t mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	struct record_mmap *map = &record.mmap;

	if (in_kernel && !strncmp(map->path, kernel_name, strlen(kernel_name)))
		map->path = kernel_name;
	if (!in_kernel && (map->path[0] != '/' || map->path[1] == '/') &&
	    strcmp(map->path, "[vdso]"))
		return NULL;
	TRY(find_build_id(ids, map, in_kernel, &id));
	if (!id.size)
		return NULL;
	TRY(find_slot(&ids->by_path, map->path, strlen(map->path), &stated, &is_new));
	if (is_new) {
		*stated = id;
		put_build_id(&ids->records, &id, mode, map->path);
	} else if (record.type == PERF_RECORD_MMAP2 && !build_id_equal(stated, &id)) {
		identify_mapping(mapping, &id);
	}
	return text_check(&ids->records);
}

static void table_free(struct build_id_table *table)
{
	intern_free(&table->keys);
	array_free(&table->ids);
}

void build_ids_free(struct noted_build_ids *ids)
{
	table_free(&ids->by_file);
	table_free(&ids->by_path);
	text_free(&ids->records);
}
