#include "perfdata/write_copies.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "symbol/file/debug_files.h"

enum {
	BYTES_PER_ROUND = 4 << 20 /* more would let the rings fill meanwhile */
};

static void store_program(struct file_copies *copies, struct held_program *program)
{
	char path[PROCESS_PATH_SIZE];

	build_cache_add(&copies->added,
			program->fd < 0 ? program->name : descriptor_path(program->fd, path),
			program->name, &program->identity, program->leaf, program->fd < 0);
	close_fd(&program->fd);
}

static void store_programs(struct file_copies *copies)
{
	array_for_each(program, &copies->programs)
		store_program(copies, program);
	copies->programs.count = 0;
}

/* A descriptor is no help once its file has been written over in place, as cp does. */
static void store_small_programs(struct file_copies *copies)
{
	uint64_t allowed = BYTES_PER_ROUND;
	size_t kept = 0;

	array_for_each(program, &copies->programs) {
		if (program->size > allowed) {
			copies->programs.items[kept++] = *program;
			continue;
		}
		allowed -= program->size;
		store_program(copies, program);
	}
	copies->programs.count = kept;
}

/* Takes over the descriptor. */
static struct tally_error *hold_program(struct file_copies *copies, struct held_program program)
{
	program.size = descriptor_size(program.fd);

	struct tally_error *error = array_push(&copies->programs, program);

	if (error)
		close_fd(&program.fd);
	if (copies->programs.count == HELD_LIMIT)
		store_programs(copies);
	return error;
}

static int hold_debug_file(int fd, const char *root, const char *path)
{
	CLEANUP(elf_file_close) struct elf_file program = { 0 }, debug = { 0 };
	char held[PROCESS_PATH_SIZE];
	const char *stale;

	if (!elf_file_open(&program, descriptor_path(fd, held)) || elf_file_has_lines(&program) ||
	    !debug_file_open(&debug, &program, root, path, &stale))
		return -1;
	return open(debug.path, O_PATH | O_CLOEXEC);
}

struct tally_error *copies_add_program(struct file_copies *copies, int fd,
				       const struct mapped_file *file,
				       const struct file_identity *identity)
{
	if (!copies->uses_cache)
		return NULL;

	struct held_program program = { -1, arena_strdup(&copies->arena, file->path), "elf",
					*identity };
	bool is_here = descriptor_is_at(fd, file->path);
	char root[PROCESS_PATH_SIZE];

	if (!program.name)
		return error_no_memory();
	if (!strcmp(file->path, VDSO_PATH))
		program.leaf = "vdso";
	if (fd < 0 || (is_here && path_is_of_system(file->path)))
		return hold_program(copies, program);
	program.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	TRY(hold_program(copies, program));
	if (!identity->id.size)
		return NULL;
	program.leaf = "debug";
	program.fd = hold_debug_file(fd, is_here ? "" : process_root(file->pid, root), file->path);
	return program.fd < 0 ? NULL : hold_program(copies, program);
}

void copies_end_round(struct file_copies *copies)
{
	store_small_programs(copies);
	copies_hold_spares(copies);
}

void copies_finish(struct file_copies *copies)
{
	store_programs(copies);
	copies_store_lists(copies);
}

void copies_free(struct file_copies *copies)
{
	array_for_each(program, &copies->programs)
		close_fd(&program->fd);
	array_for_each(list, &copies->lists)
		close_fd(&list->fd);
	array_for_each(spare, &copies->spares)
		close_fd(&spare->fd);
	array_free(&copies->spares);
	array_free(&copies->programs);
	array_free(&copies->lists);
	intern_free(&copies->known_lists);
	intern_free(&copies->contained);
	arena_free(&copies->arena);
}
