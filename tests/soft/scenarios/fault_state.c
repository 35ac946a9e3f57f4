/* After a fault, the handler sees the registers, flags and addresses of the program's own code. */
#include <setjmp.h>

#include "scenario.h"

enum {
	GENERAL_REGISTERS = REG_RSP + 1,
	ARITHMETIC_FLAGS = 0x8d5,
	FLAGS_AFTER_SETUP = 0x894, /* OF, SF, AF and PF, from 0x7fffffff + 1 */
};

/* In the order of gregset_t. The assembly loads them just before it faults. */
uint64_t planted[GENERAL_REGISTERS];
const uint64_t read_only_cell = 1;
uint8_t guarded[PAGE] __attribute__((aligned(PAGE)));

static sigjmp_buf escape;
static siginfo_t seen_info;
static gregset_t seen;

__asm__(".macro plant_registers\n"
	"	mov $0x7fffffff, %eax\n"
	"	add $1, %eax\n"
	"	.set offset, 0\n"
	"	.irp r, r8,r9,r10,r11,r12,r13,r14,r15,rdi,rsi,rbp,rbx,rdx,rax,rcx,rsp\n"
	"	mov planted+offset(%rip), %\\r\n"
	"	.set offset, offset + 8\n"
	"	.endr\n"
	".endm\n");

/* name_code() runs `instruction`, at name_at, in the middle of a block. */
#define FAULTING(name, instruction)                                                  \
	void name##_code(void);                                                      \
	extern const char name##_at[];                                               \
	__asm__(".text\n" #name "_code: plant_registers\n" #name "_at: " instruction \
		"\n add $1, %rbx\n xor %eax, %eax\n ud2\n")

static void note_and_escape(int number, siginfo_t *info, void *context)
{
	seen_info = *info;
	memcpy(seen, registers_of(context), sizeof(seen));
	siglongjmp(escape, number);
}

static void prepare(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };

	use_alternate_stack();
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		handle(faults[i], note_and_escape, SA_ONSTACK);
	for (int i = 0; i < GENERAL_REGISTERS; i++)
		planted[i] = 0x0101010101010101 * (i + 1);
	planted[REG_RSP] = (uint64_t)map_pages(2, RW) + PAGE;
	CHECK(!mprotect(guarded, PAGE, PROT_NONE));
}

/* `pushed` is how many bytes go on the stack before the fault. */
static void expect(void (*code)(void), int number, const void *at, const void *address, int pushed)
{
	if (!sigsetjmp(escape, 1))
		code();
	CHECK_EQUAL(seen_info.si_signo, number);
	CHECK_EQUAL(seen[REG_RIP], at);
	CHECK_EQUAL(seen_info.si_addr, address);
	CHECK_EQUAL(seen[REG_EFL] & ARITHMETIC_FLAGS, FLAGS_AFTER_SETUP);
	for (int i = 0; i < REG_RSP; i++)
		CHECK_EQUAL(seen[i], planted[i]);
	CHECK_EQUAL(seen[REG_RSP], planted[REG_RSP] - pushed);
}

#define EXPECT(name, number, address) expect(name##_code, number, name##_at, address, 0)

FAULTING(load, "mov (%rsi), %rdi");
FAULTING(relative_load, "add guarded+8(%rip), %rax");
FAULTING(relative_store, "mov %rcx, read_only_cell(%rip)");
FAULTING(misaligned, "movaps planted+1(%rip), %xmm0");

COUNTED_SCENARIO(fault_on_data)
{
	prepare();
	planted[REG_RSI] = 0x18;
	EXPECT(load, SIGSEGV, (void *)0x18);
	CHECK_EQUAL(seen_info.si_code, SEGV_MAPERR);
	CHECK_EQUAL(seen[REG_CR2], 0x18);
	EXPECT(relative_load, SIGSEGV, guarded + 8);
	CHECK_EQUAL(seen_info.si_code, SEGV_ACCERR);
	EXPECT(relative_store, SIGSEGV, &read_only_cell);
	CHECK(seen[REG_ERR] & 2); /* a write */
	EXPECT(misaligned, SIGSEGV, NULL);
}

COUNTED_SCENARIO(fault_past_the_end_of_a_file)
{
	void *beyond = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	prepare();
	planted[REG_RSI] = (uint64_t)beyond;
	EXPECT(load, SIGBUS, beyond);
}

FAULTING(divide, "div %rcx");
FAULTING(undefined, "ud2");
FAULTING(not_in_long_mode, ".byte 0x06");
FAULTING(privileged, "hlt");
FAULTING(too_long, ".fill 15, 1, 0x66; nop");
FAULTING(bad_lock, ".byte 0xf0; mov %eax, %ebx");
FAULTING(interrupt, "int $0x21");

COUNTED_SCENARIO(fault_on_the_instruction_itself)
{
	prepare();
	planted[REG_RCX] = 0;
	EXPECT(divide, SIGFPE, divide_at);
	EXPECT(undefined, SIGILL, undefined_at);
	EXPECT(not_in_long_mode, SIGILL, not_in_long_mode_at);
	EXPECT(bad_lock, SIGILL, bad_lock_at);
	EXPECT(privileged, SIGSEGV, NULL);
	EXPECT(interrupt, SIGSEGV, NULL);
}

COUNTED_SCENARIO(fault_on_sixteen_bytes)
{
	prepare();
	EXPECT(too_long, SIGSEGV, NULL);
}

FAULTING(breakpoint, "int3");

SCENARIO(trap_reports_the_next_instruction)
{
	prepare();
	expect(breakpoint_code, SIGTRAP, breakpoint_at + 1, NULL, 0);
}

FAULTING(call_through, "call *guarded(%rip)");
FAULTING(jump_through, "jmp *8(%rsi)");
FAULTING(call_direct, "call load_code");
FAULTING(call_register, "call *%rdx");
FAULTING(jump_register, "jmp *%rdx");
FAULTING(plain_return, "ret");
FAULTING(popping_return, "ret $16");

COUNTED_SCENARIO(fault_reading_a_branch_target)
{
	prepare();
	planted[REG_RSI] = (uint64_t)guarded;
	EXPECT(call_through, SIGSEGV, guarded);
	EXPECT(jump_through, SIGSEGV, guarded + 8);
}

COUNTED_SCENARIO(fault_on_the_stack_of_a_branch)
{
	prepare();
	planted[REG_RSP] = (uint64_t)guarded + 64;
	planted[REG_RDX] = (uint64_t)load_code;
	EXPECT(call_direct, SIGSEGV, guarded + 56);
	EXPECT(call_register, SIGSEGV, guarded + 56);
	EXPECT(plain_return, SIGSEGV, guarded + 64);
	EXPECT(popping_return, SIGSEGV, guarded + 64);
}

COUNTED_SCENARIO(fault_fetching_a_branch_target)
{
	const void *targets[] = { NULL, (void *)0x1234, guarded, planted, (void *)-4096L };

	prepare();
	for (size_t i = 0; i < sizeof(targets) / sizeof(targets[0]); i++) {
		planted[REG_RDX] = (uint64_t)targets[i];
		expect(jump_register_code, SIGSEGV, targets[i], targets[i], 0);
		CHECK_EQUAL(seen_info.si_code, i == 2 || i == 3 ? SEGV_ACCERR : SEGV_MAPERR);
		expect(call_register_code, SIGSEGV, targets[i], targets[i], 8);
		CHECK_EQUAL(*(uint64_t *)seen[REG_RSP], call_register_at + 2);
	}
}

COUNTED_SCENARIO(fault_on_a_target_that_is_no_address)
{
	prepare();
	planted[REG_RDX] = 0x4141414141414141;
	EXPECT(jump_register, SIGSEGV, NULL);
	*(uint64_t *)planted[REG_RSP] = 0x4141414141414141;
	EXPECT(plain_return, SIGSEGV, NULL);
}

COUNTED_SCENARIO(fault_running_off_the_end_of_a_page)
{
	uint8_t *end = map_pages(2, RWX) + PAGE;

	prepare();
	memset(end - 8, 0x90, 8);
	CHECK(!mprotect(end, PAGE, RW));
	planted[REG_RDX] = (uint64_t)end - 8;
	expect(jump_register_code, SIGSEGV, end, end, 0);
	end[-2] = 0xb8; /* mov $imm32, %eax, cut short */
	expect(jump_register_code, SIGSEGV, end - 2, end, 0);
	CHECK(!munmap(end, PAGE));
	expect(jump_register_code, SIGSEGV, end - 2, end, 0);
}

COUNTED_SCENARIO(fault_fetching_past_the_end_of_a_file)
{
	void *beyond = mmap(NULL, PAGE, RX, MAP_SHARED, memfd_create("empty", 0), 0);

	prepare();
	planted[REG_RDX] = (uint64_t)beyond;
	expect(jump_register_code, SIGBUS, beyond, beyond, 0);
}
