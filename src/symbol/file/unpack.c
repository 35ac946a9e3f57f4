#include "symbol/file/unpack.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/array.h"

enum {
	COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD */
	/* Debug data shrinks about tenfold; a size far beyond that is damage. */
	RATIO_LIMIT = 1000,
	ALWAYS_ALLOWED = 16 << 20,
	XZ_MEMORY_LIMIT = 256 << 20,
	XZ_STEP = 64 << 10,
};

static bool is_plausible(uint64_t plain_size, size_t packed_size)
{
	return plain_size <= ALWAYS_ALLOWED + (uint64_t)packed_size * RATIO_LIMIT;
}

/* libelf would use zlib, which takes three times as long; and before 0.189 it lacks zstd. */
static bool decompress(unsigned method, const void *packed, size_t packed_size, void *plain,
		       size_t size)
{
	if (method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(plain, size, packed, packed_size) == size;

	struct libdeflate_decompressor *inflater =
		method == ELFCOMPRESS_ZLIB ? libdeflate_alloc_decompressor() : NULL;
	bool is_whole = inflater && libdeflate_zlib_decompress(inflater, packed, packed_size, plain,
							       size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return is_whole;
}

bool unpack_section(const struct elf_file *file, Elf_Scn *section, struct arena *arena)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
		return true;

	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Chdr packing;

	if (!data || !gelf_getchdr(section, &packing) || data->d_size < skipped ||
	    !is_plausible(packing.ch_size, data->d_size))
		return false;

	void *plain = arena_alloc(arena, packing.ch_size);

	if (!plain || !decompress(packing.ch_type, (char *)data->d_buf + skipped,
				  data->d_size - skipped, plain, packing.ch_size))
		return false;
	data->d_buf = plain;
	data->d_size = header.sh_size = packing.ch_size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return gelf_update_shdr(section, &header);
}

bool unpack_inner_file(Elf_Scn *section, struct elf_file *inner)
{
	const Elf_Data *data = elf_getdata(section, NULL);
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	AUTO_ARRAY ARRAY(uint8_t) plain = { 0 };

	if (!data || !data->d_buf)
		return false;

	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	stream.next_in = data->d_buf;
	stream.avail_in = data->d_size;
	while (status == LZMA_OK && is_plausible(stream.total_out, data->d_size)) {
		if (error_discard(array_reserve(&plain, stream.total_out + XZ_STEP)))
			return false;
		stream.next_out = plain.items + stream.total_out;
		stream.avail_out = XZ_STEP;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	return status == LZMA_STREAM_END &&
	       elf_file_open_memory(inner, TAKE(plain.items), stream.total_out);
}
