/* What the translator needs to know about an instruction. */
#pragma once

#include "base/macros.h"

enum {
	INSTRUCTION_LIMIT = 15
};

enum form {
	FORM_PLAIN,     /* can be copied, or is a branch */
	FORM_TRAP,      /* likewise, but what follows it may not be code */
	FORM_POPF,      /* may set the trap flag */
	FORM_SYSCALL,   /* this and the next two are carried out by the dispatcher */
	FORM_INTERRUPT, /* int N */
	FORM_CPUID,
	FORM_HOOK,    /* no instruction: a place where a trigger fires */
	FORM_USES_GS, /* this and the next cannot be translated */
	FORM_UNSUPPORTED,
	FORM_INVALID,
	FORM_TOO_LONG,
	FORM_CUT_SHORT, /* more bytes are needed */
};

/* Where the X and B bits that extend an operand's registers are. */
enum extension {
	EXTENSION_NONE,
	EXTENSION_REX,
	EXTENSION_VEX, /* also XOP and EVEX: inverted, and five bits higher */
};

struct instruction {
	uint8_t length;
	uint8_t form;
	uint8_t branch; /* a PERF_BR_*, or 0 */
	uint8_t opcode;
	uint8_t modrm_at; /* offsets into the bytes */
	uint8_t extension_at;
	uint8_t extension;
	uint8_t immediate_size;  /* it ends the instruction */
	uint8_t unused_register; /* one of the first eight, that it neither reads nor writes */
	uint8_t overwritten;     /* a register that it sets without reading or faulting, if any */
	bool loads : 1;
	bool stores : 1;
	bool sets_flags : 1; /* all arithmetic flags but carry, reading none of those */
	bool only_compares : 1;
	bool rip_relative : 1;
	bool is_lea : 1;        /* with a 64-bit result */
	bool short_address : 1; /* has an address-size prefix */
	bool through_fs : 1;
};

/* Call while %fs is still the translator's own. False without memory. */
bool decoder_start(bool has_fsgsbase);

/* `bytes` has room for 16, of which `size` are code. Under the lock. */
void decode(const uint8_t *bytes, size_t size, struct instruction *instruction);
