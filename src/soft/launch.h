/*
 * One execve() that starts a program under the translator, or natively if it cannot be translated.
 * tally makes the first, and translated programs the rest.
 */
#pragma once

#include <elf.h>

#include "soft/session.h"

enum {
	SCRIPT_DEPTH_LIMIT = 5,
	SCRIPT_LINE_LIMIT = 256,
	SEGMENT_LIMIT = 128,
	LAUNCH_DECLINED = -512,
};

/*
 * The translator gets the program's own arguments. Its environment is HANDOFF_PREFIX with a struct
 * handoff spelt in letters, then the program's name, then the program's environment. All but the
 * first start with HANDOFF_DISGUISE, which hides them from the translator's dynamic loader.
 */
#define HANDOFF_PREFIX "TALLY_SOFT_HANDOFF="
#define HANDOFF_DISGUISE '='

/* RLIMIT_DATA or RLIMIT_AS, once the program has set it and the kernel's has been made larger. */
struct memory_limit {
	uint64_t is_set;
	uint64_t soft;
	uint64_t hard;
};

struct handoff {
	uint64_t cookie;
	int session_id;
	int fd;          /* the ELF file */
	uint64_t thread; /* the index plus one of the thread that carries on, or 0 */
	struct memory_limit limits[2];
};

struct launch {
	int folder; /* this and the next two are as for execveat() */
	const char *path;
	int flags;
	const char *name; /* what the program is to find in AT_EXECFN */
	char *const *argv;
	char *const *envp;
	const char *helper; /* the translator */
	/* Makes the system call. It may decline to, by returning LAUNCH_DECLINED. */
	long (*execute)(long number, const long args[5]);

	/* Set by launch_inspect(). */
	int fd;
	enum obstacle obstacle;
	size_t script_count;
	struct script {
		char line[SCRIPT_LINE_LIMIT + 1];
		const char *interpreter;
		const char *argument;
	} scripts[SCRIPT_DEPTH_LIMIT];
};

struct elf_headers {
	Elf64_Ehdr file;
	Elf64_Phdr segments[SEGMENT_LIMIT];
};

/* False unless it is an x86-64 program that can be loaded. */
bool elf_read_headers(int fd, struct elf_headers *headers);

/* Sets `path` to the dynamic loader, or to "" for none. False if the entry is malformed. */
bool elf_read_interpreter(int fd, const struct elf_headers *headers, char path[PATH_MAX]);

/*
 * Follows "#!" lines to an ELF file and opens it. Returns an errno if the exec is sure to fail.
 * Whatever is odd becomes an obstacle, so that the kernel gives its own verdict.
 */
int launch_inspect(struct launch *launch);

size_t launch_scratch_size(const struct launch *launch);

/* Returns only on failure, with an errno and the file closed. Without scratch it runs natively. */
int launch_exec(struct launch *launch, struct session *shared, struct handoff handoff,
		void *scratch);

bool handoff_parse(const char *variable, struct handoff *handoff);
