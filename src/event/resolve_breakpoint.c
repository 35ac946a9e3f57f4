/* mem:ADDRESS/LENGTH:rwx */
#include <linux/hw_breakpoint.h>

#include "base/number.h"
#include "event/resolve.h"

/* What the kernel wants as the length of an instruction breakpoint. */
#ifdef __aarch64__
#define INSTRUCTION_LENGTH HW_BREAKPOINT_LEN_4
#else
#define INSTRUCTION_LENGTH sizeof(long)
#endif

static unsigned access_bit(char letter)
{
	switch (letter | 0x20) {
	case 'r':
		return HW_BREAKPOINT_R;
	case 'w':
		return HW_BREAKPOINT_W;
	case 'x':
		return HW_BREAKPOINT_X;
	default:
		return 0;
	}
}

static struct tally_error *parse_access(const struct written *written, uint32_t *access)
{
	const struct token *token = &written->syntax->access;

	*access = token->text ? 0 : HW_BREAKPOINT_RW;
	for (size_t i = 0; token->text && i < token->length; i++) {
		unsigned bit = access_bit(token->text[i]);

		if (!bit || *access & bit)
			return syntax_blame(
				written->tree, token,
				error_with_remedy(
					error_input("'%.80s' is not a kind of access", token->text),
					"give r, w or x, each at most once"));
		*access |= bit;
	}
	return NULL;
}

static struct tally_error *parse_field(const struct written *written, const struct token *token,
				       const char *what, uint64_t *value)
{
	if (!token->text || parse_unsigned(token->text, token->length, value))
		return NULL;
	return syntax_blame(written->tree, token,
			    error_with_remedy(error_input("'%.80s' is not %s", token->text, what),
					      "write it like mem:0x601040/8:w"));
}

struct tally_error *resolve_breakpoint(const struct written *written)
{
	struct pmu *pmu = machine_pmu_by_type(written->list->machine, PERF_TYPE_BREAKPOINT);
	struct tally_event event = written_blank(written, pmu);
	struct perf_event_attr *attr = &event.attr.perf;
	uint64_t address = 0, length = 0;

	TRY(parse_field(written, &written->syntax->first, "an address", &address));
	TRY(parse_field(written, &written->syntax->second, "a length", &length));
	TRY(parse_access(written, &attr->bp_type));
	if (!length)
		length =
			attr->bp_type == HW_BREAKPOINT_X ? INSTRUCTION_LENGTH : HW_BREAKPOINT_LEN_4;
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = address;
	attr->bp_len = length;
	TRY(encode_common_terms(written, &event));
	return written_append(written, &event);
}
