#include "profile/track/dso.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbol/file/build_cache.h"
#include "symbol/file/process_files.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(struct arena *arena, const char *path)
{
	const char *file = last_component(path), *suffix = strstr(file, ".ko");
	char *name = suffix ? arena_printf(arena, "[%.*s]", (int)(suffix - file), file)
			    : arena_strdup(arena, file);

	for (char *dash = name; suffix && dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static const char *short_name(struct arena *arena, const struct dso *dso)
{
	if (dso->kind == DSO_MODULE)
		return module_name(arena, dso->path);
	if (dso->kind == DSO_JIT || dso->kind == DSO_JITDUMP)
		return arena_printf(arena, "[JIT] tid %d", dso->pid);
	return last_component(dso->path);
}

/* Gives the object like `wanted`, whose strings need not last. */
static struct tally_error *find_or_add(struct dso_table *table, struct dso wanted, struct dso **dso)
{
	AUTO_TEXT struct text key = { 0 };
	size_t number;

	text_append(&key, wanted.path, strlen(wanted.path) + 1);
	text_append_char(&key, (char)wanted.kind);
	text_append(&key, &wanted.function.start, sizeof(wanted.function.start));
	text_append(&key, &wanted.stamp, sizeof(wanted.stamp));
	if (wanted.kind == DSO_JITDUMP)
		text_append(&key, &wanted.pid, sizeof(wanted.pid));
	if (table->live) /* there are no build ids to tell containers' files apart */
		text_append(&key, &wanted.mapped_as.inode, sizeof(wanted.mapped_as.inode));
	text_append(&key, wanted.build_id.bytes, wanted.build_id.size);
	TRY(text_check(&key));
	TRY(intern_add(&table->keys, key.bytes, key.length, &number));
	TRY(array_resize(&table->dsos, table->keys.keys.count));
	*dso = table->dsos.items[number];
	if (*dso && !(*dso)->opened && wanted.mapped_as.inode == (*dso)->mapped_as.inode) {
		(*dso)->pid = wanted.pid;
		(*dso)->start = wanted.start;
		(*dso)->end = wanted.end;
	}
	if (*dso)
		return NULL;
	wanted.number = number;
	wanted.path = table->keys.keys.items[number].bytes;
	wanted.function.name = wanted.function.raw_name = wanted.path;
	wanted.name = short_name(&table->arena, &wanted);
	*dso = arena_alloc(&table->arena, sizeof(**dso));
	if (!*dso || !wanted.name)
		return error_no_memory();
	TRY(intern_add(&table->names, wanted.name, strlen(wanted.name), &wanted.same_name));
	**dso = wanted;
	table->dsos.items[number] = *dso;
	return NULL;
}

/* The kernel's map is called "[kernel.kallsyms]_text", and its offset is that symbol's address. */
static struct tally_error *note_anchor(struct dso_table *table, const struct record_mmap *map)
{
	const char *bracket = strchr(map->path, ']');

	if (!bracket || !bracket[1] || !map->file_offset || table->kernel.anchor)
		return NULL;
	table->kernel.anchor = arena_strdup(&table->arena, bracket + 1);
	table->kernel.anchor_address = map->file_offset;
	table->kernel.text_end = map->start + map->length;
	return table->kernel.anchor ? NULL : error_no_memory();
}

static struct tally_error *stamp_key(const char *path, struct file_number number, struct text *key)
{
	text_append(key, &number, sizeof(number));
	text_append_string(key, path);
	return text_check(key);
}

struct tally_error *dso_expect_stamp(struct dso_table *table, const char *path,
				     struct file_number number, struct file_stamp stamp)
{
	AUTO_TEXT struct text key = { 0 };
	size_t slot;

	TRY(stamp_key(path, number, &key));
	TRY(intern_add(&table->stamped_files, key.bytes, key.length, &slot));
	TRY(array_resize(&table->stamps, table->stamped_files.keys.count));
	table->stamps.items[slot] = stamp;
	return NULL;
}

struct tally_error *dso_expect_stand_in(struct dso_table *table, int32_t pid, const char *path,
					const char *stand_in)
{
	AUTO_TEXT struct text key = { 0 };
	size_t slot;

	TRY(stamp_key(path, (struct file_number){ .inode = (uint32_t)pid }, &key));
	TRY(intern_add(&table->stood_in_for, key.bytes, key.length, &slot));
	TRY(array_resize(&table->stand_ins, table->stood_in_for.keys.count));
	table->stand_ins.items[slot] = stand_in;
	return NULL;
}

static struct tally_error *identify_file(const struct dso_table *table,
					 const struct record_mmap *map, struct dso *dso)
{
	AUTO_TEXT struct text key = { 0 };
	size_t slot;

	dso->mapped_as =
		(struct file_number){ map->major, map->minor, map->inode, map->generation };
	dso->pid = map->pid;
	dso->start = map->start;
	dso->end = map->start + map->length;
	if (!table->stamps.count)
		return NULL;
	TRY(stamp_key(map->path, dso->mapped_as, &key));
	if (intern_find(&table->stamped_files, key.bytes, key.length, &slot))
		dso->stamp = table->stamps.items[slot];
	return NULL;
}

bool dso_may_have_changed(const struct dso *dso, uint64_t recorded_ns)
{
	struct stat status;

	return file_was_replaced(dso->path, dso->mapped_as) ||
	       (recorded_ns && !stat(dso->path, &status) &&
		timespec_ns(status.st_mtim) > recorded_ns);
}

static bool is_known_as_elf(const struct dso_table *table, const struct dso *file)
{
	size_t slot;

	return file->build_id.size || file->stamp.size ||
	       intern_find(&table->recorded_paths, file->path, strlen(file->path), &slot);
}

/* A compiler that never has code writable maps a file twice, shared. Loaders map theirs private. */
static bool holds_generated_code(const struct dso_table *table, const struct record_mmap *map)
{
	if (path_is_anonymous(map->path))
		return true;
	if (!(map->flags & MAP_SHARED) && (map->file_offset || !starts_with(map->path, "/memfd:")))
		return false;
	return table->is_foreign || !file_stamp_of(map->path).kind;
}

struct tally_error *dso_of_perf_map(struct dso_table *table, int32_t pid, struct dso **dso)
{
	char path[sizeof("/tmp/perf--2147483648.map")];

	snprintf(path, sizeof(path), PERF_MAP_PATH, pid);
	return find_or_add(table, (struct dso){ .kind = DSO_JIT, .path = path, .pid = pid }, dso);
}

struct tally_error *dso_of_map(struct dso_table *table, const struct record_mmap *map,
			       bool in_kernel, struct dso **dso)
{
	struct dso wanted = { .kind = DSO_FILE, .path = map->path };

	if (map->build_id_size)
		wanted.build_id = build_id_from(map->build_id, map->build_id_size);
	if (in_kernel && starts_with(map->path, "[kernel.kallsyms")) {
		TRY(note_anchor(table, map));
		wanted.kind = DSO_KERNEL;
		wanted.path = KERNEL_DSO_NAME;
		if (wanted.build_id.size)
			table->kernel.build_id = wanted.build_id;
	} else if (in_kernel) {
		wanted.kind = DSO_MODULE;
	} else if (!strcmp(map->path, "[vdso]")) {
		wanted.kind = DSO_VDSO;
	} else if (!path_is_anonymous(map->path)) {
		wanted.kind = path_is_jitdump(map->path) ? DSO_JITDUMP : DSO_FILE;
		TRY(identify_file(table, map, &wanted));
	} else if (!(map->protection & PROT_EXEC)) {
		wanted.kind = DSO_ANONYMOUS;
	}
	wanted.may_be_generated =
		map->protection & PROT_EXEC && wanted.kind == DSO_FILE &&
		(path_is_anonymous(map->path) || !is_known_as_elf(table, &wanted));
	if (wanted.may_be_generated && holds_generated_code(table, map))
		return dso_of_perf_map(table, map->pid, dso);
	return find_or_add(table, wanted, dso);
}

struct tally_error *dso_of_ksymbol(struct dso_table *table, const struct record_ksymbol *ksymbol,
				   struct dso **dso)
{
	struct symbol function = { .start = ksymbol->start,
				   .end = ksymbol->start + ksymbol->length,
				   .number = SIZE_MAX };

	return find_or_add(
		table,
		(struct dso){ .kind = DSO_KSYMBOL, .path = ksymbol->name, .function = function },
		dso);
}

struct tally_error *dso_expect_build_id(struct dso_table *table, const char *path,
					const struct build_id *id)
{
	size_t number;

	if (starts_with(path, KERNEL_DSO_NAME))
		table->kernel.build_id = *id;
	TRY(intern_add(&table->recorded_paths, path, strlen(path), &number));
	TRY(array_resize(&table->recorded_ids, table->recorded_paths.keys.count));
	table->recorded_ids.items[number] = *id;
	return NULL;
}

static bool is_running_release(const struct dso_table *table)
{
	struct utsname names;

	return table->live || (table->kernel.release && !uname(&names) &&
			       !strcmp(names.release, table->kernel.release));
}

static struct mapped_file origin_of(const struct dso *dso)
{
	return (struct mapped_file){ dso->pid, dso->start, dso->end, dso->path, dso->mapped_as };
}

static struct tally_error *open_jit(struct dso_table *table, struct dso *dso)
{
	const struct mapped_file origin = origin_of(dso);
	AUTO_TEXT struct text key = { 0 };
	const char *stand_in = NULL;
	size_t slot;

	TRY(stamp_key(dso->path, (struct file_number){ .inode = (uint32_t)dso->pid }, &key));
	if (intern_find(&table->stood_in_for, key.bytes, key.length, &slot))
		stand_in = table->stand_ins.items[slot];
	return symbolizer_jit_of(table->symbolizer, &origin, stand_in, &dso->image);
}

/* With no id on record, a process that still has the file can tell that the path is not it. */
static void identify_by_process(struct dso *dso, const struct mapped_file *origin)
{
	AUTO_CLOSE int held = process_hold_mapped(origin);
	char path[PROCESS_PATH_SIZE];

	if (held < 0 || descriptor_is_at(held, dso->path))
		return;

	struct file_identity identity = file_identity_of(descriptor_path(held, path));

	dso->build_id = identity.id;
	dso->stamp = identity.stamp;
}

static struct tally_error *open_file(struct dso_table *table, struct dso *dso)
{
	const struct mapped_file origin = origin_of(dso);

	if (!dso->build_id.size && !dso->stamp.kind && !table->is_foreign)
		identify_by_process(dso, &origin);
	if (dso->stamp.kind)
		TRY(symbolizer_stamped_file(table->symbolizer, dso->path, dso->stamp, &dso->image));
	else
		TRY(symbolizer_file(table->symbolizer, dso->path, &dso->build_id, &dso->image));
	image_set_origin(dso->image, &origin);
	return NULL;
}

struct tally_error *dso_open(struct dso_table *table, struct dso *dso)
{
	size_t number;

	if (dso->opened)
		return table->files_grow && dso->kind == DSO_JIT && dso->image
			       ? image_catch_up(dso->image)
			       : NULL;
	dso->opened = true;
	if (!dso->build_id.size && !dso->stamp.kind &&
	    intern_find(&table->recorded_paths, dso->path, strlen(dso->path), &number))
		dso->build_id = table->recorded_ids.items[number];
	if (dso->kind == DSO_MODULE && !dso->build_id.size)
		dso->path = dso->name; /* perf gives a module's path only when it has a build id */
	switch (dso->kind) {
	case DSO_KERNEL:
	case DSO_MODULE:
		return symbolizer_kernel(table->symbolizer, table->live ? NULL : &table->kernel,
					 &dso->image);
	case DSO_JIT:
	case DSO_JITDUMP:
		return open_jit(table, dso);
	case DSO_VDSO:
		if (!dso->build_id.size && !is_running_release(table))
			return NULL;
		return symbolizer_file(table->symbolizer, dso->path, &dso->build_id, &dso->image);
	case DSO_FILE:
		return open_file(table, dso);
	default:
		return NULL;
	}
}

void dso_table_free(struct dso_table *table)
{
	intern_free(&table->keys);
	intern_free(&table->names);
	array_free(&table->dsos);
	intern_free(&table->recorded_paths);
	array_free(&table->recorded_ids);
	intern_free(&table->stamped_files);
	array_free(&table->stamps);
	intern_free(&table->stood_in_for);
	array_free(&table->stand_ins);
	arena_free(&table->arena);
}
