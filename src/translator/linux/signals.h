/*
 * The translator catches every signal that the program handles. Its handler only notes the signal
 * and steers the thread to the dispatcher, which builds the frame that the kernel would have.
 */
#pragma once

#include "translator/core/system.h"
#include "translator/linux/arch.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << (((number)-1) & (SIGNAL_COUNT - 1)))
#define EVERY_SIGNAL UINT64_MAX
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* These are always caught and never really blocked, to keep counts exact and to guard code. */
#define FAULT_SIGNALS                                                                         \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGTRAP))
#define ALL_BUT_FAULTS (~FAULT_SIGNALS)

#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1

/* Whether an instruction of this thread raised it. */
static inline bool signal_is_fault(const siginfo_t *info)
{
	return info->si_signo && (SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS) &&
	       info->si_code > 0 && !(info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

/* In signal_actions.c. */

/* Takes over the actions and the mask that the process started with. */
void signals_start(struct thread *thread);

/* Gives the kernel the program's own actions for some signals; or the translator's again. */
void signals_hand_over(struct thread *thread, uint64_t signals);
void signals_take_back(struct thread *thread, uint64_t signals);

/* For a new process: its actions may lie in the memory of a thread that it does not have. */
void signals_keep_actions(struct thread *thread);
void signals_forget_handlers(struct thread *thread);

/* The action that a signal gets now, which resets a handler for one use. */
struct action signals_use_action(struct thread *thread, int number);

bool signal_ends_process(int number);
long emulate_sigaction(struct thread *thread, const struct call *call);

/* In signal_mask.c. */

/* Sets the kernel's mask and keeps the old in signals.mask. False if a signal is pending. */
bool signals_block(struct thread *thread, uint64_t mask);
void signals_unblock(struct thread *thread);

/* Sets the mask that the program sees. False if a signal is pending. */
bool signals_set_mask(struct thread *thread, uint64_t mask);

long emulate_sigprocmask(struct thread *thread, const struct call *call);

/* A call such as sigsuspend(), with the address of the mask that it waits under, or 0. */
long emulate_masked_wait(struct thread *thread, const struct call *call, uint64_t mask);

/* In signal_catch.c. */
void signal_catch(int number, siginfo_t *info, void *context);

/* In signal_deliver.c. */
long emulate_sigreturn(struct thread *thread);
long emulate_sigaltstack(struct thread *thread, const struct call *call);
