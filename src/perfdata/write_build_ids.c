#include "perfdata/write_build_ids.h"

#include <stdio.h>

#include "perfdata/format.h"
#include "perfdata/write_bytes.h"
#include "sample/decode.h"
#include "symbol/build_id.h"

static const char kernel_name[] = "[kernel.kallsyms]";

static struct build_id find_build_id(const char *path, bool in_kernel)
{
	char module[NAME_MAX];

	if (!in_kernel)
		return build_id_of_file(path);
	if (!strcmp(path, kernel_name))
		return build_id_of_kernel(NULL);
	snprintf(module, sizeof(module), "%.*s", (int)strcspn(path + 1, "]"), path + 1);
	return build_id_of_kernel(module);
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

struct tally_error *build_ids_note(struct noted_build_ids *ids,
				   const struct perf_event_header *mapping)
{
	uint16_t mode = mapping->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	size_t known = ids->paths.keys.count, number;
	struct record record;

	if ((mapping->misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    !record_decode(&(struct perf_event_attr){ 0 },
			   cursor_over(mapping, mapping->size, BYTE_ORDER == BIG_ENDIAN), &record))
		return NULL;

	const char *path = record.mmap.path;

	if (in_kernel && !strncmp(path, kernel_name, strlen(kernel_name)))
		path = kernel_name;
	if (!in_kernel && (path[0] != '/' || path[1] == '/') && strcmp(path, "[vdso]"))
		return NULL;
	TRY(intern_add(&ids->paths, path, strlen(path), &number));
	if (number < known)
		return NULL;

	struct build_id id = find_build_id(path, in_kernel);

	if (id.size)
		put_build_id(&ids->records, &id, mode, path);
	return text_check(&ids->records);
}

void build_ids_free(struct noted_build_ids *ids)
{
	intern_free(&ids->paths);
	text_free(&ids->records);
}
