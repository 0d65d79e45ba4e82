/* The registers of 64-bit POWER, and where Linux keeps them: arch/powerpc/kernel/signal_64.c and its <asm/ptrace.h>. */
#include "vm/processor.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <signal.h>

#include "vm/ppc64/operations.h"
#include "vm/ppc64/step.h"

/* In bytes from a ucontext_t, and then in words from its registers. */
enum { REGISTERS_POINTER_AT = 224, REGISTERS_AT = 232, FLOATS_AT = 616, CONTEXT_SIZE = 1696 };
enum { PT_NIP = 32, PT_CTR = 35, PT_LNK = 36, PT_TRAP = 40, PT_DAR = 41, PT_DSISR = 42 };

static bool is_context(const struct cw_dump *dump, uint64_t addr)
{
	return addr && cw_read_word(dump, addr + REGISTERS_POINTER_AT, CW_IGNORE_FAULT) == addr + REGISTERS_AT;
}

static uint64_t context_at(const struct cw_dump *dump, uint64_t sp)
{
	(void)dump;
	enum { DUMMY_FRAME_SIZE = 128 };
	return sp + DUMMY_FRAME_SIZE;
}

/*
 * Two pointers, to it and to the context, come right before it. How far on that is depends on the kernel's version, and
 * on whether it has room for a second context, for transactions.
 */
static uint64_t siginfo_of(const struct cw_dump *dump, uint64_t context)
{
	enum { MOST_BETWEEN = 128 };

	for (uint64_t end = context + CONTEXT_SIZE, i = 0; i < 2; i++, end += CONTEXT_SIZE)
		for (uint64_t at = end; at - end < MOST_BETWEEN; at += 8)
			if (cw_read_word(dump, at, CW_IGNORE_FAULT) == at + 16 &&
			    cw_read_word(dump, at + 8, CW_IGNORE_FAULT) == context)
				return at + 16;
	return 0;
}

static uint64_t vectors_of(const struct cw_dump *dump, uint64_t context)
{
	(void)dump;
	return context + FLOATS_AT;
}

/* `addi r1, r1, 128` and `li r0, 172`, in the vDSO. */
static bool is_return(const struct cw_dump *dump, uint64_t pc)
{
	return cw_read_uint(dump, pc, 4, CW_IGNORE_FAULT) == 0x38210080 &&
	       cw_read_uint(dump, pc + 4, 4, CW_IGNORE_FAULT) == 0x380000ac;
}

/* The interrupt by which the thread entered the kernel, by its vector (Power ISA, book III). */
static struct cw_trap last_trap(const struct cw_dump *dump, uint64_t context)
{
	enum { DATA = 0x300, DATA_SEGMENT = 0x380, FETCH = 0x400, FETCH_SEGMENT = 0x480, FLAGS = 0xf };
	enum { WAS_STORE = 1 << 25 };
	uint64_t registers = context + REGISTERS_AT;
	uint64_t vector = cw_read_word(dump, registers + 8 * PT_TRAP, CW_IGNORE_FAULT) & ~(uint64_t)FLAGS;
	bool is_fetch = vector == FETCH || vector == FETCH_SEGMENT;
	struct cw_fault fault = {0};
	struct cw_trap trap = {.signal = SIGSEGV, .has_address = true};

	trap.address = cw_read_word(dump, registers + 8 * (is_fetch ? PT_NIP : PT_DAR), &fault);
	if (vector == DATA)
		trap.access = cw_read_word(dump, registers + 8 * PT_DSISR, &fault) & WAS_STORE ? CW_ACCESS_WRITE
											       : CW_ACCESS_READ;
	else if (is_fetch)
		trap.access = CW_ACCESS_EXECUTE;

	bool is_access = is_fetch || vector == DATA || vector == DATA_SEGMENT;
	return is_access && !cw_failed(&fault) ? trap : (struct cw_trap){0};
}

/* A frame starts with the address of its caller's, in which it has saved its return address (ELFv2 ABI, 2.2.3). */
static void leave_frame(const struct cw_dump *dump, uint64_t frame, struct cw_registers *caller)
{
	enum { RETURN_ADDRESS_AT = 16 };

	cw_load_register(dump, caller, CW_PPC_SP, frame);
	cw_load_register(dump, caller, CW_PPC_PC, caller->values[CW_PPC_SP] + RETURN_ADDRESS_AT);
}

/* A float is held as a double. An integer, which is in the low half, does not look like one that a float gave. */
static uint64_t single_in(uint64_t word)
{
	union {
		float value;
		uint32_t bits;
	} single = {(float)cw_real_from_bits(word, sizeof word)};
	union {
		double value;
		uint64_t bits;
	} widened = {single.value};

	return widened.bits == word ? single.bits : word;
}

#define NAMED(name, place)                                                                                             \
	{                                                                                                              \
		name, place, REGISTERS_AT / 8 + (place)                                                                \
	}
#define R(number) NAMED("r" #number, number)

const struct cw_processor cw_ppc64 = {
	.machine = EM_PPC64,
	.word_size = 8,
	.register_count = CW_PPC_COUNT + 1,
	.unnumbered_count = 3,
	.pc = CW_PPC_PC,
	.sp = CW_PPC_SP,
	.fp = CW_PPC_FP,
	.link = CW_PPC_LINK,
	.registers = {R(0),
		      R(1),
		      R(2),
		      R(3),
		      R(4),
		      R(5),
		      R(6),
		      R(7),
		      R(8),
		      R(9),
		      R(10),
		      R(11),
		      R(12),
		      R(13),
		      R(14),
		      R(15),
		      R(16),
		      R(17),
		      R(18),
		      R(19),
		      R(20),
		      R(21),
		      R(22),
		      R(23),
		      R(24),
		      R(25),
		      R(26),
		      R(27),
		      R(28),
		      R(29),
		      R(30),
		      R(31),
		      NAMED("pc", PT_NIP),
		      NAMED("lr", PT_LNK),
		      NAMED("ctr", PT_CTR)},

	.signal = {is_context, context_at, siginfo_of, vectors_of, is_return},
	.vectors = {{.at = 0, .stride = 8, .count = 32}},

	.code =
		{
			.capstone_arch = CS_ARCH_PPC,
			.capstone_mode = CS_MODE_64,
			.shortest = 4,
			.longest = 8,
			.examine = cw_ppc64_examine,
			.follows_call = cw_ppc64_follows_call,
			.step = cw_ppc64_step,
			.last_trap = last_trap,
		},

	/* r1 and r13 to r31; and the pc. */
	.c = {.preserved = 0x1ffffe002,
	      .first_vector = 32,
	      .single_in = single_in,
	      .leave_frame = leave_frame,
	      .chain = CW_PPC_SP},
};
