#include "stepping.h"

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "child.h"

#ifdef __x86_64__

/* This request gives 64 bits for each, whatever the child's width. */
static bool read_registers(pid_t thread, struct place *place)
{
	if (ptrace(PTRACE_GETREGS, thread, NULL, &place->registers))
		return false;

	place->pc = place->registers.rip;
	place->sp = place->registers.rsp;
	place->fp = place->registers.rbp;
	return true;
}

enum role role_of(uint64_t code)
{
	enum { PREFIX = 0x40, DIRECT_CALL = 0xe8, NEAR_RETURN = 0xc3 };
	enum { SYSCALL = 0x050f, SYSENTER = 0x340f, INTERRUPT = 0x80cd };
	enum { INDIRECT = 0xff, CALL_REGISTER = 0xd0, TABLE_JUMP = 0x24 };
	uint64_t bytes = (code & 0xf0) == PREFIX && !is_child_narrow() ? code >> 8 : code;
	uint8_t opcode = bytes, operand = bytes >> 8;

	if (opcode == DIRECT_CALL || (opcode == INDIRECT && (operand & ~7) == CALL_REGISTER))
		return CALL;
	if (opcode == INDIRECT && operand == TABLE_JUMP)
		return DISPATCH;
	if (opcode == NEAR_RETURN)
		return RETURN;

	uint16_t pair = code;
	return pair == SYSCALL || pair == SYSENTER || pair == INTERRUPT ? SYSTEM_CALL : OTHER;
}

bool has_called(pid_t thread, const struct place *before, const struct place *after)
{
	enum { LONGEST_CALL = 7 };
	bool has_pushed_next = after->sp == before->sp - (is_child_narrow() ? 4 : 8) &&
			       word_at(thread, after->sp) - before->pc <= LONGEST_CALL;

	return has_pushed_next && after->pc - before->pc > LONGEST_CALL;
}

/* Comparing all of memory is quick enough where nothing is emulated. */
bool foresee_stores(const struct place *place, uint64_t *low, uint64_t *high)
{
	*low = *high = place->sp;
	return false;
}

#elif defined __aarch64__

static bool read_registers(pid_t thread, struct place *place)
{
	struct iovec registers = {&place->registers, sizeof place->registers};
	if (ptrace(PTRACE_GETREGSET, thread, (void *)NT_PRSTATUS, &registers))
		return false;

	place->pc = place->registers.pc;
	place->sp = place->registers.sp;
	place->fp = place->registers.regs[29];
	return true;
}

enum role role_of(uint64_t code)
{
	uint32_t word = code;

	if (word >> 26 == 0x25 || (word & 0xfffffc1f) == 0xd63f0000) /* bl, blr */
		return CALL;
	if (word == 0xd61f0120) /* br x9 */
		return DISPATCH;
	if (word >> 16 == 0xd65f)
		return RETURN;
	return word == 0xd4000001 ? SYSTEM_CALL : OTHER;
}

bool has_called(pid_t thread, const struct place *before, const struct place *after)
{
	(void)thread, (void)after;
	return role_of(before->code) == CALL;
}

static uint64_t register_at(const struct place *place, unsigned lowest_bit, uint64_t as_31)
{
	unsigned number = place->code >> lowest_bit & 31;
	return number == 31 ? as_31 : place->registers.regs[number];
}

/* Loads count too. Only two forms reach far from their base: with a scaled offset, and with an index. */
bool foresee_stores(const struct place *place, uint64_t *low, uint64_t *high)
{
	enum { NEAR = 1088 };
	uint32_t word = place->code;
	bool is_whole_vector = (word & 0x04800000) == 0x04800000;
	unsigned scale = is_whole_vector ? 4 : word >> 30;
	uint64_t addr = register_at(place, 5, place->sp);

	*low = *high = 0;
	if ((word & 0xffffffe0) == 0xd50b7420) { /* dc zva */
		addr = register_at(place, 0, 0);
	} else if ((word & 0x3b000000) == 0x39000000) {
		addr += (uint64_t)(word >> 10 & 0xfff) << scale;
	} else if ((word & 0x3b200c00) == 0x38200800) {
		uint64_t index = register_at(place, 16, 0);
		if (!(word >> 13 & 1))
			index = word >> 15 & 1 ? (uint64_t)(int32_t)index : (uint32_t)index;
		addr += index << (word >> 12 & 1 ? scale : 0);
	} else if ((word & 0x0a000000) != 0x08000000) {
		bool is_scalable_vector = (word & 0x1e000000) == 0x04000000;
		return !is_scalable_vector && role_of(word) != SYSTEM_CALL;
	}

	*low = addr - NEAR;
	*high = addr + NEAR;
	return true;
}

#endif

#ifdef CAN_STEP

bool read_place(pid_t thread, struct place *place)
{
	if (!read_registers(thread, place))
		return false;

	place->code = (uint64_t)ptrace(PTRACE_PEEKDATA, thread, place->pc, NULL);
	return true;
}

uint64_t word_at(pid_t thread, uint64_t addr)
{
	uint64_t bytes = (uint64_t)ptrace(PTRACE_PEEKDATA, thread, addr, NULL);
	return is_child_narrow() ? (uint32_t)bytes : bytes;
}

#endif
