/* The registers of 32-bit x86, and where Linux keeps them. */
#include <capstone/capstone.h>
#include <elf.h>

#include "vm/x86/effects.h"
#include "vm/x86/operations.h"

/* In bytes from a ucontext_t, by <sys/ucontext.h>. */
enum {
	SIGCONTEXT_AT = 20,
	SP_AT = 48,
	VECTOR_AT = 68,
	ERROR_AT = 72,
	SELECTOR_AT = 80,
	SP_AGAIN_AT = 88,
	VECTORS_POINTER_AT = 96,
	ADDRESS_AT = 104,
	CONTEXT_SIZE = 116,
};
enum { WORD = 4, SIGINFO_SIZE = 128 };

/* The selector of user code is one under a 64-bit kernel, and another under a 32-bit one. */
static bool is_context(const struct cw_dump *dump, uint64_t addr)
{
	enum { UNDER_WIDE_KERNEL = 0x23, UNDER_NARROW_KERNEL = 0x73 };
	uint64_t selector = cw_read_uint(dump, addr + SELECTOR_AT, 2, CW_IGNORE_FAULT);
	if (selector != UNDER_WIDE_KERNEL && selector != UNDER_NARROW_KERNEL)
		return false;

	uint64_t sp = cw_read_word(dump, addr + SP_AT, CW_IGNORE_FAULT);
	return sp && sp == cw_read_word(dump, addr + SP_AGAIN_AT, CW_IGNORE_FAULT);
}

/*
 * There are two frames, in the kernel's arch/x86/include/asm/sigframe.h. A handler with SA_SIGINFO gets three
 * arguments, a siginfo_t and a ucontext_t. Any other gets one argument and only the registers, which we take as part of
 * a context.
 */
static uint64_t context_at(const struct cw_dump *dump, uint64_t sp)
{
	uint64_t plain = sp + WORD - SIGCONTEXT_AT;
	return is_context(dump, plain) ? plain : sp + 3 * WORD + SIGINFO_SIZE;
}

/* The larger frame ends with code that calls rt_sigreturn, which the kernel leaves there as a mark for debuggers. */
static uint64_t siginfo_of(const struct cw_dump *dump, uint64_t context)
{
	static const uint8_t mark[] = {0xb8, 0xad, 0, 0, 0, 0xcd, 0x80};
	uint8_t bytes[sizeof mark] = {0};

	cw_read(dump, context + CONTEXT_SIZE, bytes, sizeof bytes, CW_IGNORE_FAULT);
	return memcmp(bytes, mark, sizeof mark) == 0 ? context - SIGINFO_SIZE : 0;
}

/* What FXSAVE writes comes after the older state of the x87 (struct _fpstate_32, in <asm/sigcontext.h>). */
static uint64_t vectors_of(const struct cw_dump *dump, uint64_t context)
{
	enum { OLDER_STATE_SIZE = 112 };
	uint64_t state = cw_read_word(dump, context + VECTORS_POINTER_AT, CW_IGNORE_FAULT);

	return state ? state + OLDER_STATE_SIZE : 0;
}

static struct cw_trap last_trap(const struct cw_dump *dump, uint64_t context)
{
	return cw_x86_trap(dump, context + ERROR_AT, context + VECTOR_AT, context + ADDRESS_AT);
}

const struct cw_processor cw_i386 = {
	.machine = EM_386,
	.word_size = WORD,
	.register_count = 9,
	.pc = 8,
	.sp = CW_RSP,
	.fp = CW_RBP,

	/* In the order of the psABI's DWARF numbers, with places from <sys/user.h> and <sys/ucontext.h>. */
	.registers = {{"eax", 6, 16},
		      {"ecx", 1, 15},
		      {"edx", 2, 14},
		      {"ebx", 0, 13},
		      {"esp", 15, 12},
		      {"ebp", 5, 11},
		      {"esi", 3, 10},
		      {"edi", 4, 9},
		      {"eip", 12, 19}},

	.signal = {is_context, context_at, siginfo_of, vectors_of},

	/* xmm0 to 7 as FXSAVE has them. */
	.vectors = {{.at = 160, .stride = 16, .count = 8}},

	.code =
		{
			.capstone_arch = CS_ARCH_X86,
			.capstone_mode = CS_MODE_32,
			.shortest = 1,
			.longest = 15,
			.examine = cw_x86_examine,
			.follows_call = cw_x86_follows_call,
			.step = cw_x86_step,
			.last_trap = last_trap,
		},

	/* ebx, esp, ebp, esi and edi, as the psABI says; and the return address. */
	.c = {.preserved = 0x1f8, .first_vector = 21, .long_double_size = 10, .linkage_base = CW_RBX},
};
