#include "symbol/file/file_stamp.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <zlib.h>

#include "symbol/file/elf_file.h"

/* The recorder must soon get back to its buffers. Notes lie at the start, and names at the end. */
enum {
	CHECKED_AT_EACH_END = 8 << 20
};

struct file_stamp elf_file_stamp(const struct elf_file *file)
{
	size_t size = 0;
	const Bytef *bytes = file->elf ? (const Bytef *)elf_rawfile(file->elf, &size) : NULL;

	if (!bytes)
		return (struct file_stamp){ FILE_STAMP_NONE };

	size_t head = MIN(size, CHECKED_AT_EACH_END), tail = MIN(size - head, CHECKED_AT_EACH_END);
	uint32_t checksum = (uint32_t)crc32_z(crc32_z(0, bytes, head), bytes + size - tail, tail);

	if (head + tail == size || elf_file_section(file, ".note.go.buildid"))
		return (struct file_stamp){ FILE_STAMP_CONTENTS, checksum, size };
	return (struct file_stamp){ FILE_STAMP_TIME, checksum, size, file->modified_ns };
}

struct file_stamp file_stamp_of(const char *path)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	elf_file_open(&file, path);
	return elf_file_stamp(&file);
}

/* Overlays and btrfs show stat() other devices than they show perf, and perhaps other inodes. */
bool file_was_replaced(const char *path, struct file_number mapped)
{
	struct stat status;
	long generation = 0;

	if (!mapped.inode || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_dev != makedev(mapped.major, mapped.minor))
		return false;
	if (status.st_ino != mapped.inode || !(uint32_t)mapped.generation)
		return status.st_ino != mapped.inode;

	/* A linker removes its old output first, so the new one often gets the same inode. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint32_t written; /* an int, whatever the request's number says */

	if (fd < 0 || ioctl(fd, FS_IOC_GETVERSION, &generation))
		return false;
	memcpy(&written, &generation, sizeof(written));
	return written && written != (uint32_t)mapped.generation;
}
