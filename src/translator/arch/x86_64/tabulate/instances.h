/* Showing Zydis an instance of each opcode. */
#pragma once

#include "translator/arch/x86_64/tabulate/usage.h"

struct instance {
	bool is_known;
	struct opcode_facts facts;
	struct usage usage;
};

/*
 * `number` is as opcode_number() gives it. Fills in a row, and says how one that is not known is to
 * be refused. Returns VARIANT_NONE, with nothing filled in, for a prefix or an escape.
 */
enum variant find_instances(unsigned number, struct instance row[COLUMN_COUNT]);
