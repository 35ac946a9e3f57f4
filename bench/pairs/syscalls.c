/* More system calls for the same data. */
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "pairs.h"

static int open_device(const char *path)
{
	int fd = open(path, O_RDWR);

	require(fd >= 0, path);
	return fd;
}

static uint64_t unbuffered_writes(bool slow)
{
	const int fd = open_device("/dev/null");
	uint32_t buffer[KIB];
	const size_t capacity = slow ? 64 : KIB;
	uint64_t written = 0;

	for (uint64_t item = 0; item < 40000 * KIB; item += capacity) {
		for (size_t i = 0; i < capacity; i++)
			buffer[i] = scramble(item + i);
		ssize_t bytes = write(fd, buffer, capacity * sizeof(*buffer));

		require(bytes > 0, "write");
		written += bytes;
	}
	return written;
}

static uint64_t small_reads(bool slow)
{
	const int fd = open_device("/dev/zero");
	uint8_t *buffer = allocate(16 * KIB);
	const ssize_t size = slow ? 256 : 16 * KIB;
	uint64_t zeros = 0;

	for (size_t done = 0; done < 140 * MIB; done += size) {
		require(read(fd, buffer, size) == size, "read");
		for (ssize_t i = 0; i < size; i++)
			zeros += !buffer[i];
	}
	return zeros;
}

/* Eight fields to a record, in one call or in eight. */
static uint64_t write_each_field(bool slow)
{
	const int fd = open_device("/dev/null");
	char *text = allocate(PAGE);
	struct iovec fields[8];
	uint64_t written = 0;

	for (size_t record = 0; record < 110000; record++) {
		for (size_t i = 0; i < 8; i++)
			fields[i] =
				(struct iovec){ text + i * LINE, 1 + scramble(record + i) % LINE };
		for (size_t i = 0; i < (slow ? 8 : 1); i++) {
			ssize_t bytes = slow ? write(fd, fields[i].iov_base, fields[i].iov_len)
					     : writev(fd, fields, 8);

			require(bytes > 0, "write");
			written += bytes;
		}
	}
	return written;
}

static uint64_t reopen_file(bool slow)
{
	int fd = open_device("/dev/zero");
	uint64_t zeros = 0;

	for (int i = 0; i < 110000; i++) {
		uint8_t record[LINE];

		if (slow) {
			require(!close(fd), "close");
			fd = open_device("/dev/zero");
		}
		require(read(fd, record, LINE) == LINE, "read");
		zeros += !record[i % LINE];
	}
	return zeros;
}

const struct pair syscall_pairs[] = {
	{ "unbuffered-writes", unbuffered_writes },
	{ "small-reads", small_reads },
	{ "write-each-field", write_each_field },
	{ "reopen-file", reopen_file },
	{ 0 },
};
