#include "kernel/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* The perf_event controller is on a version 1 hierarchy if one has it, else on the unified one. */
static struct tally_error *find_root(struct text *root)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	if (!mounts)
		return error_system(errno, "cannot read /proc/self/mounts");
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		bool is_version_1 =
			!strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event");

		if (is_version_1 || (!root->length && !strcmp(mount.mnt_type, "cgroup2"))) {
			text_truncate(root, 0);
			text_append_string(root, mount.mnt_dir);
		}
	}
	endmntent(mounts);
	TRY(text_check(root));
	if (root->length)
		return NULL;
	return error_with_remedy(error_unsupported("no cgroup file system is mounted"),
				 "as root, run: mount -t cgroup2 none /sys/fs/cgroup");
}

struct tally_error *cgroup_open(const char *name, int *fd)
{
	AUTO_TEXT struct text path = { 0 };

	TRY(find_root(&path));
	text_printf(&path, "/%s", name);
	TRY(text_check(&path));
	*fd = open(path.bytes, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	return error_input_errno(errno, "cannot open the cgroup '%s' (%s)", name, path.bytes);
}

struct cgroup_search {
	regex_t pattern;
	struct text path;
	size_t root_length;
	struct arena *arena;
	cgroup_list *names;
};

static struct tally_error *search_folder(struct cgroup_search *search);

static struct tally_error *search_child(struct cgroup_search *search, const char *child)
{
	size_t length = search->path.length;
	regmatch_t match;

	text_printf(&search->path, "/%s", child);
	TRY(text_check(&search->path));

	const char *name = search->path.bytes + search->root_length + 1;

	if (!regexec(&search->pattern, name, 1, &match, 0) && !match.rm_so) {
		name = arena_strdup(search->arena, name);
		TRY(name ? array_push(search->names, name) : error_no_memory());
	}
	TRY(search_folder(search));
	text_truncate(&search->path, length);
	return NULL;
}

static int is_child(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

/* A cgroup that goes away meanwhile has no children. */
static struct tally_error *search_folder(struct cgroup_search *search)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(search->path.bytes, &entries, is_child, versionsort);
	struct tally_error *error = NULL;

	for (int i = 0; i < count; i++) {
		if (!error)
			error = search_child(search, entries[i]->d_name);
		free(entries[i]);
	}
	return error;
}

struct tally_error *cgroup_expand(const char *pattern, struct arena *arena, cgroup_list *names)
{
	struct cgroup_search search = { .arena = arena, .names = names };
	size_t before = names->count;
	AUTO_CLOSE int fd = -1;
	struct tally_error *error = cgroup_open(pattern, &fd);

	if (!error)
		return array_push(names, pattern);
	if (!strpbrk(pattern, "^$*+?[](){}|") || regcomp(&search.pattern, pattern, REG_EXTENDED))
		return error;
	tally_error_free(error);
	error = find_root(&search.path);
	search.root_length = search.path.length;
	if (!error)
		error = search_folder(&search);
	regfree(&search.pattern);
	text_free(&search.path);
	return error || names->count > before ? error
					      : error_input("no cgroup matches '%s'", pattern);
}
