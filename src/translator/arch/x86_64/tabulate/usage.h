/* Boiling what Zydis says of an instruction down to what the models need. */
#pragma once

#include "translator/arch/x86_64/tabulate/facts.h"
#include "translator/arch/x86_64/usage.h"

/* Each of its `sizes` is that of this instance. */
struct usage usage_of(const struct decoded *decoded);

/* In classes.c. */
enum operation_class class_of(const struct decoded *decoded);
bool cancels_itself(const struct decoded *decoded);
