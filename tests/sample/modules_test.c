#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "record/decode.h"
#include "sample/synthesize.h"
#include "testing.h"

static const struct perf_event_attr attr;

static struct tally_error *describe(void *out, const struct perf_event_header *header)
{
	struct record record;

	assert_true(record_decode(
		&attr, cursor_over(header, header->size, BYTE_ORDER == BIG_ENDIAN), &record));
	text_printf(out, "%s %#x+%#x;", record.mmap.path, (unsigned)record.mmap.start,
		    (unsigned)record.mmap.length);
	return NULL;
}

TEST(a_module_ends_where_the_next_begins)
{
	static const char listing[] = "inner 8192 0 - Live 0xffffffffc0004000 (OE)\n"
				      "hidden 4096 0 - Live 0x0000000000000000\n"
				      "outer 65536 1 inner, Live 0xffffffffc0000000\n"
				      "last 4096 0 - Live 0xffffffffc0008000\n";
	AUTO_CLOSE int fd = memfd_create("modules", MFD_CLOEXEC);
	AUTO_TEXT struct text seen = { 0 };
	char path[64];

	assert_int_equal(file_write_all(fd, listing, strlen(listing)), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_ok(synthesize_modules(&(struct synthesizer){ &attr, 0, describe, &seen }, path));
	assert_string_equal(
		text_string(&seen),
		"[outer] 0xc0000000+0x4000;[inner] 0xc0004000+0x2000;[last] 0xc0008000+0x1000;");
}

RUN_TESTS(cmocka_unit_test(a_module_ends_where_the_next_begins))
