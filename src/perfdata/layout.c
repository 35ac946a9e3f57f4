#include "perfdata/layout.h"

#include <errno.h>
#include <inttypes.h>

#include "perfdata/stream.h"

enum {
	FEATURE_WORDS = 4,
	FEATURE_BITS = 64 * FEATURE_WORDS,
	/* Where the fields of the file's header are, for messages. */
	AT_HEADER_SIZE = 8,
	AT_ENTRY_SIZE = 16,
	AT_EVENTS = 24,
	AT_DATA = 40,
	AT_FEATURE_BITS = 72,
};

struct section {
	uint64_t offset, size;
};

struct source {
	int fd;
	const char *name;
	struct perfdata_header *header;
	struct layout *layout;
	uint64_t loaded; /* sections do not overlap, so this cannot honestly pass the file's size */
};

typedef ARRAY(uint8_t) buffer;

static struct section take_section(struct cursor *in)
{
	struct section section;

	section.offset = cursor_u64(in);
	section.size = cursor_u64(in);
	return section;
}

static bool is_inside(const struct source *source, struct section section)
{
	uint64_t size = source->layout->file_size;

	return !section.size || (section.offset <= size && section.size <= size - section.offset);
}

/* `stated_at` is the offset of the field that points to the section. */
static struct tally_error *load(struct source *source, struct section section, const char *what,
				uint64_t stated_at, buffer *storage, struct cursor *out)
{
	if (!is_inside(source, section))
		return error_corrupt(source->name, stated_at,
				     "the file ends at offset %" PRIu64 ", before its %s does",
				     source->layout->file_size, what);
	source->loaded += section.size;
	if (source->loaded / 2 > source->layout->file_size)
		return error_corrupt(source->name, stated_at, "its %s overlaps other sections",
				     what);
	TRY(array_reserve(storage, section.size));
	for (size_t done = 0; done < section.size;) {
		ssize_t got = pread(source->fd, storage->items + done, section.size - done,
				    (off_t)(section.offset + done));

		if (got <= 0)
			return error_system(got ? errno : EIO, "cannot read '%s'", source->name);
		done += (size_t)got;
	}
	*out = cursor_over(storage->items, section.size, source->header->big_endian);
	return NULL;
}

static struct tally_error *read_events(struct source *source, struct section section,
				       uint64_t entry_size)
{
	AUTO_ARRAY buffer table = { 0 }, id_storage = { 0 };
	struct cursor entries = { 0 }, ids = { 0 };

	if (entry_size < PERF_ATTR_SIZE_VER0 + PERFDATA_SECTION_SIZE || entry_size > UINT16_MAX)
		return error_corrupt(source->name, AT_ENTRY_SIZE,
				     "no event's attributes take %" PRIu64 " bytes", entry_size);
	if (!section.size || section.size % entry_size)
		return error_corrupt(source->name, AT_EVENTS,
				     "a table of events cannot take %" PRIu64 " bytes",
				     section.size);
	TRY(load(source, section, "table of events", AT_EVENTS, &table, &entries));
	while (entries.left) {
		struct cursor attr = cursor_slice(&entries, entry_size - PERFDATA_SECTION_SIZE);
		uint64_t stated_at = section.offset + section.size - entries.left;

		TRY(load(source, take_section(&entries), "list of event ids", stated_at,
			 &id_storage, &ids));
		TRY(header_add_event(source->header, attr, ids));
	}
	return NULL;
}

/* The bitmap is an array of the writer's `long`, which on a big-endian machine shows. */
static size_t list_features(struct cursor *in, uint8_t features[FEATURE_BITS])
{
	struct cursor first = *in;
	bool narrow = in->big_endian && cursor_u32(&first) && !cursor_u32(&first);
	unsigned width = narrow ? 32 : 64;
	size_t count = 0;

	for (unsigned base = 0; base < FEATURE_BITS; base += width) {
		uint64_t word = cursor_unsigned(in, width / 8);

		for (unsigned bit = 0; bit < width; bit++)
			if (word >> bit & 1)
				features[count++] = (uint8_t)(base + bit);
	}
	return count;
}

/* Sections are written in order, so in a file that was cut, the first missing one meets the end. */
static bool was_cut_off(const struct source *source, struct section section, struct cursor rest)
{
	return section.offset <= source->layout->file_size + sizeof(uint64_t) &&
	       section.size <= UINT32_MAX &&
	       (!rest.left || take_section(&rest).offset >= section.offset + section.size);
}

static struct tally_error *read_features(struct source *source, const uint8_t *features,
					 size_t count)
{
	AUTO_ARRAY buffer table = { 0 }, storage = { 0 };
	struct section index = { source->layout->data_end, count * PERFDATA_SECTION_SIZE };
	struct cursor entries = { 0 }, body = { 0 };

	source->layout->lacks_features = !is_inside(source, index);
	if (source->layout->lacks_features)
		return NULL;
	TRY(load(source, index, "table of features", AT_DATA, &table, &entries));
	for (size_t i = 0; i < count; i++) {
		struct section section = take_section(&entries);

		if (!is_inside(source, section) && was_cut_off(source, section, entries)) {
			source->layout->lacks_features = true;
			break;
		}
		TRY(load(source, section, "feature section",
			 index.offset + i * PERFDATA_SECTION_SIZE, &storage, &body));
		TRY(header_add_feature(source->header, features[i], &body));
		if (body.overrun)
			return error_corrupt(source->name, section.offset,
					     "the %s section is malformed",
					     feature_name(features[i]));
	}
	return NULL;
}

/* A size of 0 is either a recorder that never came back to set it, or a finished empty file. */
static struct tally_error *check_finished(struct source *source, size_t feature_count)
{
	struct layout *layout = source->layout;
	struct section first = { layout->data_start, sizeof(uint64_t) };
	AUTO_ARRAY buffer storage = { 0 };
	struct cursor in = { 0 };

	if (feature_count && is_inside(source, first))
		TRY(load(source, first, "data", AT_DATA, &storage, &in));

	uint64_t feature_offset = cursor_u64(&in);

	layout->is_unfinished =
		feature_offset < layout->data_start + feature_count * PERFDATA_SECTION_SIZE ||
		feature_offset > layout->file_size;
	return NULL;
}

struct tally_error *layout_read(int fd, const char *name, struct perfdata_header *header,
				struct layout *layout)
{
	struct source source = { fd, name, header, layout };
	AUTO_ARRAY buffer storage = { 0 };
	uint8_t features[FEATURE_BITS];
	struct cursor in = { 0 };
	off_t file_size = lseek(fd, 0, SEEK_END);

	if (file_size < 0)
		return error_system(errno, "cannot seek in '%s'", name);
	*layout = (struct layout){ .file_size = (uint64_t)file_size };
	TRY(load(&source, (struct section){ 0, PERFDATA_FILE_HEADER_SIZE }, "header", 0, &storage,
		 &in));
	cursor_u64(&in);

	uint64_t header_size = cursor_u64(&in), entry_size = cursor_u64(&in);
	struct section events = take_section(&in), data = take_section(&in);

	if (header_size != PERFDATA_FILE_HEADER_SIZE && header_size != AT_FEATURE_BITS)
		return error_corrupt(name, AT_HEADER_SIZE, "no header takes %" PRIu64 " bytes",
				     header_size);

	struct section obsolete = take_section(&in);
	size_t feature_count = header_size > AT_FEATURE_BITS ? list_features(&in, features) : 0;

	TRY(read_events(&source, events, entry_size));
	if (data.offset < header_size || data.offset > layout->file_size ||
	    data.size > INT64_MAX - data.offset)
		return error_corrupt(name, AT_DATA, "its data lies outside the file");
	layout->data_start = data.offset;
	layout->data_end = data.offset + data.size;
	/*
	 * tally keeps the size current while it records, and marks the file like this until done.
	 */
	layout->is_unfinished = !feature_count && obsolete.offset == data.offset && !obsolete.size;
	if (!data.size)
		TRY(check_finished(&source, feature_count));
	if (!layout->is_unfinished)
		return read_features(&source, features, feature_count);
	layout->data_end = STREAM_UNBOUNDED;
	return NULL;
}
