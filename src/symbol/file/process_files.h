/*
 * Files as a running process sees them. It may be in a container, with its own folders and ids,
 * and what it has mapped may have been deleted since, or never have had a name.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "symbol/file/file_stamp.h"

#define PERF_MAP_NAME "perf-%d.map"
#define PERF_MAP_PATH "/tmp/" PERF_MAP_NAME

enum {
	PROCESS_PATH_SIZE = 96
};

/* A file that a process has mapped. All zeroes is none. */
struct mapped_file {
	pid_t pid;
	uint64_t start, end;
	const char *path; /* as the kernel gave it */
	struct file_number number;
};

/* An O_PATH descriptor of that very file, by whichever way still leads to it; or -1. */
int process_hold_mapped(const struct mapped_file *file);

/* The same for a file that is known only by its path in the process. Sets its number, or 0. */
int process_hold_named(struct mapped_file *file);

/* Whether `fd` is of a regular file that has that inode. */
bool descriptor_has_number(int fd, struct file_number number);

/* Whether `path` leads to what `fd` holds. */
bool descriptor_is_at(int fd, const char *path);

/* UINT64_MAX if it is not known. */
uint64_t descriptor_size(int fd);

/* A name for what `fd` holds, in `path`, which is returned. */
const char *descriptor_path(int fd, char path[PROCESS_PATH_SIZE]);

/* The folder that is / to the process, likewise. */
const char *process_root(pid_t pid, char path[PROCESS_PATH_SIZE]);

/* The id that the process knows itself by, or 0 if it has gone. */
pid_t process_inner_pid(pid_t pid);

/* An O_PATH descriptor of its /tmp, or -1. */
int process_hold_tmp(pid_t pid);

/* The same for the perf map in such a folder. A link, which would lead out of it, is refused. */
int process_hold_perf_map(int tmp, pid_t inner_pid);

/* Whether the kernel's name for a mapping says that the file is in no folder. */
bool path_is_unlinked(const char *path);

/* Whether it is "jit-PID.dump", which a compiler maps so that profilers learn of it. */
bool path_is_jitdump(const char *path);

/* Whether the name is of memory, rather than of a file. */
bool path_is_anonymous(const char *path);
