/* An instruction as the models see it, in terms that suit any architecture. */
#pragma once

#include "base/macros.h"

/* Instructions of one class cost the same. Their loads and stores are charged apart. */
enum operation_class {
	CLASS_NOTHING,
	CLASS_MOVE,
	CLASS_SIMPLE,
	CLASS_SELECT, /* shifts, conditional moves, and sums with a carry */
	CLASS_BITS,
	CLASS_MULTIPLY,
	CLASS_DIVIDE,
	CLASS_LONG_DIVIDE,
	CLASS_BRANCH,
	CLASS_FAR_BRANCH, /* calls, returns and indirect jumps */
	CLASS_VECTOR,
	CLASS_SHUFFLE,
	CLASS_TRANSFER, /* between kinds of register */
	CLASS_FLOAT_ADD,
	CLASS_FLOAT_MULTIPLY, /* and products of vectors, and rounds of ciphers */
	CLASS_CONVERT,
	CLASS_FLOAT_DIVIDE,
	CLASS_DOUBLE_DIVIDE,
	CLASS_FLOAT_ROOT,
	CLASS_DOUBLE_ROOT,
	CLASS_GATHER,
	CLASS_SEQUENCE, /* a few steps of microcode */
	CLASS_SERIAL,   /* fences, clocks, and saving state */
	CLASS_LONG_SEQUENCE,
	CLASS_ATOMIC,
	CLASS_SYSTEM_CALL,
	CLASS_BULK, /* this and the next repeat: a copy or a fill, or else a search */
	CLASS_SCAN,
	CLASS_COUNT,
};

enum flow {
	FLOW_COMPUTED = 1 << 0, /* a jump or a call through a register or memory */
	FLOW_CONDITIONAL = 1 << 1,
	FLOW_BACKWARD = 1 << 2, /* a jump to itself or before, or a computed one that may be */
	FLOW_CALLS = 1 << 3,
	FLOW_RETURNS = 1 << 4,
	FLOW_UNSEEN = 1 << 5, /* a return that stands for a whole function, which is not traced */
};

enum use_kind {
	USE_LOADS = 1 << 0,
	USE_STORES = 1 << 1,
	USE_HINTS = 1 << 2, /* a prefetch */
};

enum {
	NO_ADDRESS_REGISTER = UINT8_MAX,
	LANE_COUNT = 48,
	LOW_LANE_COUNT = 16, /* of the others, at most one is written, and one makes an address */
	USE_LIMIT = 2,
};

/* base + (index << shift), which is known only when the instruction runs. */
struct address_form {
	uint8_t base; /* this and the next: a register's number, below 32 */
	uint8_t index;
	uint8_t shift;
	bool in_thread_data; /* the thread pointer is added too */
	bool is_narrow;      /* before that, the sum is cut to 32 bits */
	bool has_byte_index; /* only the index's lowest byte counts */
	int32_t addend;      /* a displacement that comes before the cut */
};

struct memory_use {
	int64_t displacement;
	struct address_form form;
	uint8_t size; /* in bytes, from 1 */
	uint8_t kind;

	/* If so, the address moves on to the word with the bit that this register numbers. */
	bool picks_bit;
	uint8_t bit_register; /* it is signed, and as wide as the use */
};

/* A gather's or a scatter's indices, which are added to its one use's address in turn. */
struct index_vector {
	uint8_t number; /* of the register, as the architecture has it */
	uint8_t count;  /* up to 16, in up to 64 bytes */
	uint8_t shift;
	bool are_wide; /* 8 bytes each, and not 4 */
};

/* A lane is where a value waits: a register, or the flags. */
struct operation {
	uint8_t length;
	uint8_t class;
	uint8_t flow;
	uint8_t use_count;
	uint8_t stepped; /* a register that is not among `changes`, but has `step` added */
	int8_t step;
	uint8_t counter; /* if it repeats: the register that counts down */
	uint64_t reads;  /* these three have a bit for each lane */
	uint64_t addresses_with;
	uint64_t writes;
	uint32_t changes; /* a bit for each register that addresses are made from */
	struct index_vector indices;
	struct memory_use uses[USE_LIMIT];
};

static inline bool class_repeats(unsigned class)
{
	return class >= CLASS_BULK;
}

/* Its accesses are made many times over. */
static inline bool class_is_compound(unsigned class)
{
	return class_repeats(class) || class == CLASS_GATHER;
}
