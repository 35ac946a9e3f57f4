/* Boiling what Zydis says of an instruction down to what the models need. */
#pragma once

#include "translator/arch/x86_64/tabulate/facts.h"
#include "translator/arch/x86_64/usage.h"

/* Each of its `sizes` is that of this instance. */
struct usage usage_of(const struct decoded *decoded);

static inline bool is_string(const ZydisDecodedInstruction *info)
{
	return info->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	       info->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

/* In classes.c. */
enum operation_class class_of(const struct decoded *decoded);
bool cancels_itself(const struct decoded *decoded);

/* Whether a register numbers a bit in memory, which microcode has to find. */
bool picks_bit(const struct decoded *decoded);
