/* Crashes under frames that are hard to unwind, as its argument says. Each is called by `caller`, and that by `main`.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) int

static int *volatile nowhere;
static volatile int size = 24;

FRAME crash(void)
{
	return *nowhere;
}

/* With both an array of unknown size and a stricter alignment, the frame is found only by an expression. */
FRAME realigned(void)
{
	_Alignas(128) volatile char aligned[128];
	volatile char *unsized = __builtin_alloca(size);

	aligned[0] = unsized[0] = 1;
	return crash() + aligned[0];
}

/* As cryptographic assembly does: it aligns its stack, and keeps the old pointer at 8(%rsp). */
int by_hand(void);
#ifdef __x86_64__
__asm__(".text\n"
	".type by_hand, @function\n"
	"by_hand: .cfi_startproc\n"
	"	mov %rsp, %rax\n"
	"	.cfi_def_cfa_register %rax\n"
	"	sub $300, %rsp\n"
	"	and $-64, %rsp\n"
	"	mov %rax, 8(%rsp)\n"
	/* DW_CFA_def_cfa_expression of 5 bytes: DW_OP_breg7 8, DW_OP_deref, DW_OP_plus_uconst 8 */
	"	.cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
	"	call crash\n"
	"	.cfi_endproc\n"
	".size by_hand, . - by_hand\n");
#endif

static void handler(int number)
{
	size = crash() + number;
}

/* The handler's stack lies in this frame, and so above the frames that the signal interrupts. */
FRAME signalled(void)
{
	char stack[1 << 16];

	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
	return raise(SIGALRM) + size;
}

FRAME caller(const char *how)
{
	if (strcmp(how, "realigned") == 0)
		return realigned() + size;
#ifdef __x86_64__
	if (strcmp(how, "by_hand") == 0)
		return by_hand() + size;
#endif
	if (strcmp(how, "vdso") == 0)
		return clock_getres(CLOCK_MONOTONIC, (struct timespec *)8) + size;
	if (strcmp(how, "signalled") == 0)
		return signalled() + size;
	if (strcmp(how, "linked") == 0)
		return getppid() + size;
	return crash() + size;
}

int main(int count, char **arguments)
{
	return caller(arguments[count - 1]) + size;
}
