#include "machine/snapshot.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"

enum {
	SNAPSHOT_SIZE_LIMIT = 64 << 20
};

static const char format_remedy[] = "each line is PATH<TAB>CONTENT, as 'tally machine' writes it";

DEFINE_CLEANUP(snapshot_free, struct snapshot *)

static char *trim(char *text)
{
	size_t length = strlen(text += strspn(text, " \t"));

	while (length && strchr(" \t", text[length - 1]))
		length--;
	text[length] = '\0';
	return text;
}

static void parse_comment(struct snapshot *snapshot, char *comment)
{
	static const char key[] = "cpuid:";

	if (!strncasecmp(comment, key, strlen(key)))
		snapshot->cpuid = trim(comment + strlen(key));
}

/* Spaces do for the tab, which mail and chat programs tend to turn into them. */
static struct tally_error *parse_line(struct snapshot *snapshot, char *line, size_t number)
{
	if (*line == '#')
		parse_comment(snapshot, trim(line + 1));
	if (*line == '#' || !*line)
		return NULL;

	char *gap = line + strcspn(line, " \t");
	char *content = trim(gap);

	*gap = '\0';
	if (!strchr(line, '/') || strpbrk(line, "\",;"))
		return error_with_remedy(
			error_input("line %zu: '%.60s' is not a path under /sys", number, line),
			"%s", format_remedy);
	return array_push(&snapshot->files, (struct snapshot_file){ line, content, number });
}

static int compare_files(const void *left, const void *right)
{
	const struct snapshot_file *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : COMPARE(a->line, b->line);
}

static struct tally_error *check_files(const struct snapshot *snapshot)
{
	static const char pmus[] = "bus/event_source/devices/";
	const struct snapshot_file *files = snapshot->files.items;
	size_t first_pmu = snapshot_seek(snapshot, pmus);

	if (!files || first_pmu == snapshot->files.count ||
	    strncmp(files[first_pmu].path, pmus, strlen(pmus)))
		return error_with_remedy(
			error_input("not a machine snapshot: no line starts with %s", pmus), "%s",
			format_remedy);
	for (size_t i = 1; i < snapshot->files.count; i++)
		if (!strcmp(files[i - 1].path, files[i].path) &&
		    strcmp(files[i - 1].content, files[i].content))
			return error_with_remedy(error_input("lines %zu and %zu disagree about %s",
							     files[i - 1].line, files[i].line,
							     files[i].path),
						 "delete one of them");
	return NULL;
}

static struct tally_error *parse_lines(struct snapshot *snapshot)
{
	char *rest = snapshot->text.bytes;

	for (size_t number = 1; rest; number++)
		TRY(parse_line(snapshot, trim(strsep(&rest, "\n")), number));
	array_sort(&snapshot->files, compare_files);
	return check_files(snapshot);
}

struct tally_error *snapshot_parse(const char *name, struct text *text, struct snapshot **snapshot)
{
	CLEANUP(snapshot_free_p) struct snapshot *parsed = calloc(1, sizeof(*parsed));

	if (!parsed)
		return error_no_memory();
	*parsed = (struct snapshot){ .text = *text, .cpuid = "" };
	*text = (struct text){ 0 };

	struct tally_error *error = parse_lines(parsed);

	if (error)
		return error_with_context(error, "%s", name);
	*snapshot = TAKE(parsed);
	return NULL;
}

struct tally_error *snapshot_load(const char *path, struct snapshot **snapshot)
{
	AUTO_TEXT struct text text = { 0 };

	TRY(file_read_text(path, SNAPSHOT_SIZE_LIMIT, &text));
	return snapshot_parse(path, &text, snapshot);
}

size_t snapshot_seek(const struct snapshot *snapshot, const char *path)
{
	size_t low = 0, high = snapshot->files.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(snapshot->files.items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	text_free(&snapshot->text);
	array_free(&snapshot->files);
	free(snapshot);
}
