/* The registers of x86-64, and where Linux and the VMs keep them. */
#include "vm/processor.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "vm/x86/effects.h"
#include "vm/x86/operations.h"

/* In bytes from a ucontext_t. Its mark is the selector of 64-bit user code, in REG_CSGSFS. */
enum { SELECTOR_AT = 184, USER_CODE = 0x33, VECTORS_POINTER_AT = 224, SIGINFO_AT = 304 };

static bool is_context(const struct cw_dump *dump, uint64_t addr)
{
	return cw_read_uint(dump, addr + SELECTOR_AT, 2, CW_IGNORE_FAULT) == USER_CODE;
}

static uint64_t context_at(const struct cw_dump *dump, uint64_t sp)
{
	(void)dump;
	return sp;
}

static uint64_t siginfo_of(const struct cw_dump *dump, uint64_t context)
{
	(void)dump;
	return context + SIGINFO_AT;
}

static uint64_t vectors_of(const struct cw_dump *dump, uint64_t context)
{
	return cw_read_word(dump, context + VECTORS_POINTER_AT, CW_IGNORE_FAULT);
}

static struct cw_trap last_trap(const struct cw_dump *dump, uint64_t context)
{
	enum { ERROR_AT = 192, VECTOR_AT = 200, ADDRESS_AT = 216 };
	return cw_x86_trap(dump, context + ERROR_AT, context + VECTOR_AT, context + ADDRESS_AT);
}

const struct cw_processor cw_x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.register_count = 17,
	.pc = 16,
	.sp = 7,
	.fp = 6,

	/* In the order of the psABI's DWARF numbers, with places from <sys/user.h> and <sys/ucontext.h>. */
	.registers = {{"rax", 10, 18},
		      {"rdx", 12, 17},
		      {"rcx", 11, 19},
		      {"rbx", 5, 16},
		      {"rsi", 13, 14},
		      {"rdi", 14, 13},
		      {"rbp", 4, 15},
		      {"rsp", 19, 20},
		      {"r8", 9, 5},
		      {"r9", 8, 6},
		      {"r10", 7, 7},
		      {"r11", 6, 8},
		      {"r12", 3, 9},
		      {"r13", 2, 10},
		      {"r14", 1, 11},
		      {"r15", 0, 12},
		      {"rip", 16, 21}},

	.signal = {is_context, context_at, siginfo_of, vectors_of},

	/* xmm0 to 15 as FXSAVE has them. XSAVE puts zmm16 to 31 at 1408 on AMD's processors, and at 1664 on Intel's. */
	.vectors = {{.at = 160, .stride = 16, .count = 16}, {.at = 1408, .stride = 64, .count = 20}},

	.code =
		{
			.capstone_arch = CS_ARCH_X86,
			.capstone_mode = CS_MODE_64,
			.shortest = 1,
			.longest = 15,
			.examine = cw_x86_examine,
			.follows_call = cw_x86_follows_call,
			.step = cw_x86_step,
			.last_trap = last_trap,
			.is_address = cw_x86_is_address,
		},

	/* rbx, rbp, rsp and r12 to r15, as the psABI says; and the return address. */
	.c = {.preserved = 0x1f0c8, .first_vector = 17, .long_double_size = 10},
};
