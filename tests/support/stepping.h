/* What stepper.c needs to know of the processor that it runs on. It shares nothing with the engine, which it judges. */
#ifndef CW_TESTS_SUPPORT_STEPPING_H
#define CW_TESTS_SUPPORT_STEPPING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#if defined __x86_64__ || defined __aarch64__
#define CAN_STEP

struct place {
	uint64_t pc, sp, fp;
	uint64_t code; /* the bytes of the next instruction */
	struct user_regs_struct registers;
};
bool read_place(pid_t thread, struct place *place);
uint64_t word_at(pid_t thread, uint64_t addr);

/* Of an instruction in generated code. With DISPATCH, the interpreter goes to the next bytecode. */
enum role { OTHER, CALL, RETURN, DISPATCH, SYSTEM_CALL };
enum role role_of(uint64_t code);
/* Whether the step between those two was a call. */
bool has_called(pid_t thread, const struct place *before, const struct place *after);
/* The next instruction writes to no memory outside [low, high). False if that cannot be told. */
bool foresee_stores(const struct place *place, uint64_t *low, uint64_t *high);

#endif
#endif
