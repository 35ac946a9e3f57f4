/* Any bytes as a file of names: a jitdump, a Go program, or a package of split DWARF. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbol/file/unpack.h"
#include "symbol/image.h"
#include "symbol/split_unit.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum {
	LOOKUP_LIMIT = 200
};

static struct tally_error *read_as_jitdump(const char *path, size_t size)
{
	AUTO_SYMBOLIZER struct symbolizer *symbolizer = NULL;
	const struct symbol *symbol;
	struct source_line line;
	struct image *image;

	TRY(symbolizer_open(NULL, &symbolizer));
	TRY(symbolizer_jit_of(symbolizer, &(struct mapped_file){ .path = "/jit-1.dump" }, path,
			      &image));
	for (size_t position = 0; position < size; position += 1 + size / LOOKUP_LIMIT) {
		TRY(image_symbol_at(image, position, &symbol));
		TRY(image_line_at(image, position, &line));
	}
	return NULL;
}

static void read_as_go(const struct elf_file *file)
{
	struct go_table table = { 0 };
	struct go_function function;
	const char *source;

	go_table_find(&table, file);
	for (size_t i = 0; i < MIN(table.count, LOOKUP_LIMIT); i++)
		if (go_table_function(&table, i, &function))
			go_table_line(&table, function.end - 1, &source);
}

/* The ids are among the first words of the index. */
static void read_as_package(const struct elf_file *file)
{
	const Elf_Data *index = elf_rawdata(elf_file_section(file, ".debug_cu_index"), NULL);
	struct cursor words = cursor_over(index ? index->d_buf : NULL,
					  index && index->d_buf ? index->d_size : 0, false);
	CLEANUP(arena_free) struct arena arena = { 0 };

	for (int i = 0; i < 6; i++) {
		int fd = split_unit_extract(file, cursor_u64(&words), &arena);

		close_fd(&fd);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("names", MFD_CLOEXEC);
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, inner = { 0 };
	char path[PROCESS_PATH_SIZE];

	if (fd < 0 || file_write_all(fd, bytes, size) ||
	    error_discard(read_as_jitdump(descriptor_path(fd, path), size)))
		abort();
	if (!elf_file_open(&file, path))
		return 0;
	read_as_go(&file);
	read_as_package(&file);
	unpack_inner_file(elf_file_section(&file, ".gnu_debugdata"), &inner);
	return 0;
}
