/*
 * Remembering what the decoder found. That depends only on an instruction's head (prefixes, opcode,
 * ModRM, and the base in a SIB byte), and even a large program has only some thousands of heads.
 */
#pragma once

#include "soft/x86_64/decoder.h"

bool memo_start(void);

/* NULL for a new head. `bytes` has room for the longest instruction. */
const struct instruction *memo_recall(const uint8_t *bytes);

/* With `has_sib`, the head's last byte is the SIB byte. */
void memo_remember(const uint8_t *bytes, size_t head_length, bool has_sib,
		   struct instruction instruction);
