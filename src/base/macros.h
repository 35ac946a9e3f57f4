/* Compiler attributes, scope cleanup and the few macros that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/kernel_headers.h"
#include "base/libc.h"

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Always inlined, so that what is constant at a call folds away. */
#define FOLDED __attribute__((always_inline)) static inline

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Calls function(&variable) when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function), unused))
#define AUTO_FREE CLEANUP(free_pointee)
#define AUTO_CLOSE CLEANUP(close_fd)

/* Defines destructor##_p, for CLEANUP on a pointer. The destructor must take NULL. */
#define DEFINE_CLEANUP(destructor, type)                            \
	static inline void destructor##_p(__typeof__(type) *object) \
	{                                                           \
		destructor(*object);                                \
	}

/* Moves a pointer out of a variable, so that the variable's cleanup leaves it alone. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
