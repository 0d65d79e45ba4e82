#include "native/locals/locations.h"

#include <dwarf.h>

#include "native/locals/pieces.h"
#include "native/stack_machine.h"

/* Where one piece of a value is, or all of it. */
struct piece {
	enum { NOWHERE, IN_MEMORY, IN_REGISTER, COMPUTED, SPELLED_OUT } kind;
	uint64_t number; /* the address, the register or the value; of one that is spelled out, how many bytes */
	const uint8_t *bytes;
};

struct run {
	struct cw_tracing *tracing;
	const struct cw_activation *activation;
	const struct cw_dwarf_expression *expression;
	bool is_of_variable; /* and not of what was passed, or of a frame base */
	struct cw_stack_machine machine;
	struct piece piece; /* once an operation has said that it is not in memory */
};

static struct run start_run(struct cw_tracing *tracing, const struct cw_activation *activation,
			    const struct cw_dwarf_expression *expression)
{
	enum { MOST_EXPRESSIONS = 64 };
	const struct cw_dump *dump = activation->module->dump;

	if (expression->is_damaged)
		cw_tracing_fail(tracing, CW_NOT_UNDERSTOOD);
	if (++tracing->expressions > MOST_EXPRESSIONS)
		cw_tracing_fail(tracing, CW_NO_ENTRY_VALUE);

	return (struct run){
		.tracing = tracing,
		.activation = activation,
		.expression = expression,
		.machine = {.dump = dump,
			    .registers = &activation->registers,
			    .bias = activation->module->bias,
			    .code = {expression->bytes, expression->size, .is_swapped = dump->swapped}},
	};
}

static uint64_t next_number(struct run *run)
{
	return cw_bytes_leb128(&run->machine.code, false);
}

/* Moves a fault of the machine's to the tracing. False if that has failed, for any reason. */
static bool is_sound(struct run *run)
{
	struct cw_stack_machine *machine = &run->machine;

	if (machine->has_lost_register)
		cw_tracing_fail(run->tracing, CW_REGISTER_LOST);
	if (machine->code.has_failed || machine->fault.kind == CW_FAULT_UNSUPPORTED)
		cw_tracing_fail(run->tracing, CW_NOT_UNDERSTOOD);
	if (cw_failed(&machine->fault) && !run->tracing->absence) {
		run->tracing->fault = machine->fault;
		cw_tracing_fail(run->tracing, CW_UNREADABLE);
	}
	return !run->tracing->absence;
}

/* Of a vector register, the low word. */
static uint64_t register_value(struct run *run, uint64_t number)
{
	struct cw_thread thread = run->tracing->activations->thread;
	uint64_t word;

	thread.context = run->activation->context;
	if (run->activation->has_vectors && cw_thread_vector_word(run->machine.dump, &thread, number, &word))
		return word;
	return cw_machine_register(&run->machine, number);
}

static bool is_vector_register(const struct run *run, uint64_t number)
{
	const struct cw_processor *processor = cw_processor_of(run->machine.dump);

	return number - processor->c.first_vector < processor->vectors[0].count;
}

/* The same, with a value of `size` bytes in the low bits, wherever and however the register holds it. */
static uint64_t value_in_register(struct run *run, uint64_t number, uint64_t size)
{
	const struct cw_processor *processor = cw_processor_of(run->machine.dump);
	uint64_t word = register_value(run, number);

	bool is_single = size == sizeof(float) && is_vector_register(run, number);
	return is_single && processor->c.single_in ? processor->c.single_in(word) : word;
}

/* An operand names a base type by its place in the unit, with 0 for the generic one. */
static struct cw_operand_type next_type(struct run *run)
{
	CW_HOLD_DWARF(held, run->activation->module);
	uint64_t offset = next_number(run);
	struct cw_die die = {0};

	if (!offset)
		return (struct cw_operand_type){0};

	cw_dwarf_entry(held.dwarf, run->expression->unit + offset, &die);
	bool is_real = die.encoding == DW_ATE_float;
	bool is_signed = die.encoding == DW_ATE_signed || die.encoding == DW_ATE_signed_char;
	bool fits = die.size == 4 || die.size == 8 || (!is_real && (die.size == 1 || die.size == 2));
	if (die.tag != DW_TAG_base_type || !fits || die.encoding == DW_ATE_complex_float) {
		cw_machine_malformed(&run->machine);
		return (struct cw_operand_type){0};
	}

	if (is_real)
		return (struct cw_operand_type){CW_OPERAND_REAL, die.size};
	return (struct cw_operand_type){is_signed ? CW_OPERAND_SIGNED : CW_OPERAND_UNSIGNED, die.size};
}

/* False if it is none of the operations on typed numbers (DWARF 5, 2.5.1). */
static bool execute_typed(struct run *run, unsigned operation)
{
	struct cw_stack_machine *machine = &run->machine;
	struct cw_operand_type type;
	uint64_t bits, size, number;

	switch (operation) {
	case DW_OP_const_type:
		type = next_type(run);
		size = cw_bytes_number(&machine->code, 1);
		bits = size && size == type.size ? cw_bytes_number(&machine->code, size)
						 : cw_machine_malformed(machine);
		break;
	case DW_OP_regval_type:
		number = next_number(run);
		type = next_type(run);
		bits = value_in_register(run, number, type.size);
		break;
	case DW_OP_deref_type:
		size = cw_bytes_number(&machine->code, 1);
		type = next_type(run);
		bits = cw_read_uint(machine->dump, cw_machine_pop(machine).bits, size, &machine->fault);
		break;
	case DW_OP_reinterpret:
		bits = cw_machine_pop(machine).bits;
		type = next_type(run);
		break;
	case DW_OP_convert:
		cw_machine_convert(machine, next_type(run));
		return true;
	default:
		return false;
	}

	cw_machine_push_typed(machine, bits, type);
	return true;
}

bool cw_names_register(const struct cw_dwarf_expression *expression, uint64_t *number)
{
	struct cw_byte_reader code = {expression->bytes, expression->size};
	unsigned operation = cw_bytes_number(&code, 1);

	*number = operation == DW_OP_regx ? cw_bytes_leb128(&code, false) : operation - DW_OP_reg0;
	return (operation == DW_OP_regx || (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)) && !code.has_failed &&
	       !cw_bytes_remain(&code);
}

/* The operand is an expression, of which callers can answer only the kind that names a register, with or without a
 * type. */
static void push_entry_value(struct run *run)
{
	struct cw_dwarf_expression inner = *run->expression;
	struct cw_wanted_argument wanted = {0};
	struct cw_operand_type type = {0};
	uint64_t value = 0;

	inner.size = next_number(run);
	inner.bytes = cw_bytes_take(&run->machine.code, inner.size);
	if (!inner.bytes)
		return;

	bool is_register = cw_names_register(&inner, &wanted.register_number);
	if (!is_register) {
		struct run typed = start_run(run->tracing, run->activation, &inner);

		is_register = cw_standard_operation(cw_bytes_number(&typed.machine.code, 1)) == DW_OP_regval_type;
		wanted.register_number = next_number(&typed);
		type = is_register ? next_type(&typed) : type;
		is_register = is_register && is_sound(&typed) && !cw_bytes_remain(&typed.machine.code);
	}

	if (!is_register)
		cw_tracing_fail(run->tracing, CW_NO_ENTRY_VALUE);
	else if (cw_entry_value(run->tracing, run->activation, wanted, &value))
		cw_machine_push_typed(&run->machine, value, type);
}

/* gcc's way to say that an argument is no longer passed, but that its callers can tell what it would have been. */
static void push_dropped_argument(struct run *run)
{
	struct cw_wanted_argument wanted = {.entry = run->expression->unit + cw_bytes_number(&run->machine.code, 4)};
	uint64_t value;

	if (cw_entry_value(run->tracing, run->activation, wanted, &value))
		cw_machine_push(&run->machine, value);
}

/* Of the function that has the frame. */
static struct cw_dwarf_expression base_of(const struct cw_activation *activation)
{
	CW_HOLD_DWARF(held, activation->module);

	return cw_dwarf_frame(held.dwarf, activation->pc)->base;
}

static bool is_just_register(struct cw_dwarf_expression expression, uint64_t wanted)
{
	uint64_t number;

	return cw_names_register(&expression, &number) && number == wanted;
}

/*
 * The stack pointer as the expression means it. Where it has moved since the prologue, only a variable's one lasting
 * place is sure to count from where it was.
 */
static uint64_t stack_pointer(struct run *run)
{
	const struct cw_activation *activation = run->activation;
	unsigned sp = cw_processor_of(run->machine.dump)->sp;
	uint64_t value = cw_machine_register(&run->machine, sp);
	int64_t shift = 0;

	if (cw_failed(&run->machine.fault) || !is_just_register(base_of(activation), sp))
		return value;

	bool is_lasting_place = run->is_of_variable && !run->expression->is_from_list;
	if (!cw_stack_pointer_shift(run->tracing->activations, activation, &shift) || shift < 0 ||
	    (shift && !is_lasting_place))
		cw_tracing_fail(run->tracing, CW_FRAME_INCOMPLETE);
	return value + shift;
}

static bool is_in_prologue(const struct cw_activation *activation)
{
	CW_HOLD_DWARF(held, activation->module);

	return activation->was_interrupted && cw_dwarf_is_in_prologue(held.dwarf, activation->pc);
}

/* Unless it tracks them, a compiler says where variables lie once the frame is built, as if it always were. */
static uint64_t frame_base(struct run *run)
{
	const struct cw_activation *activation = run->activation;
	const struct cw_processor *processor = cw_processor_of(run->machine.dump);
	uint64_t value = 0;

	if (activation->entered_by)
		return cw_tracing_fail(run->tracing, CW_REGISTER_LOST);

	struct cw_dwarf_expression base = base_of(activation);
	bool lacks_frame_pointer =
		is_just_register(base, processor->fp) && activation->was_interrupted && !activation->has_frame_pointer;
	if (lacks_frame_pointer || (!run->expression->is_from_list && is_in_prologue(activation)))
		return cw_tracing_fail(run->tracing, CW_FRAME_INCOMPLETE);
	if (is_just_register(base, processor->sp))
		return stack_pointer(run);

	cw_compute(run->tracing, activation, &base, &value);
	return value;
}

static void push_register_plus_offset(struct run *run, uint64_t number)
{
	bool is_stack_pointer = number == cw_processor_of(run->machine.dump)->sp;
	uint64_t value = is_stack_pointer ? stack_pointer(run) : register_value(run, number);

	cw_machine_push(&run->machine, value + cw_bytes_leb128(&run->machine.code, true));
}

/* The linker gives the address 0 to what it has left out. */
static void push_address(struct run *run, bool is_indexed)
{
	CW_HOLD_DWARF(held, run->activation->module);
	struct cw_stack_machine *machine = &run->machine;
	uint64_t addr = is_indexed ? cw_dwarf_indexed_address(held.dwarf, run->expression, next_number(run))
				   : cw_bytes_number(&machine->code, machine->dump->word_size);

	if (!addr)
		cw_tracing_fail(run->tracing, CW_OPTIMISED_OUT);
	cw_machine_push(machine, machine->bias + addr);
}

static void execute(struct run *run, unsigned operation)
{
	struct cw_stack_machine *machine = &run->machine;

	switch (operation) {
	case DW_OP_regx:
		run->piece = (struct piece){IN_REGISTER, next_number(run)};
		break;
	case DW_OP_stack_value:
		run->piece = (struct piece){COMPUTED, cw_machine_pop(machine).bits};
		break;
	case DW_OP_implicit_value:
		run->piece = (struct piece){SPELLED_OUT, next_number(run)};
		run->piece.bytes = cw_bytes_take(&machine->code, run->piece.number);
		break;
	case DW_OP_implicit_pointer:
		cw_tracing_fail(run->tracing, CW_POINTS_AT_VALUE);
		break;
	case DW_OP_GNU_uninit:
		cw_tracing_fail(run->tracing, CW_OPTIMISED_OUT);
		break;
	case DW_OP_addr:
	case DW_OP_addrx:
		push_address(run, operation == DW_OP_addrx);
		break;
	case DW_OP_fbreg:
		cw_machine_push(machine, frame_base(run) + cw_bytes_leb128(&machine->code, true));
		break;
	case DW_OP_call_frame_cfa:
		if (!run->activation->frame)
			cw_tracing_fail(run->tracing, CW_REGISTER_LOST);
		cw_machine_push(machine, run->activation->frame);
		break;
	case DW_OP_bregx:
		push_register_plus_offset(run, next_number(run));
		break;
	case DW_OP_entry_value:
		push_entry_value(run);
		break;
	case DW_OP_GNU_parameter_ref:
		push_dropped_argument(run);
		break;
	default:
		if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)
			run->piece = (struct piece){IN_REGISTER, operation - DW_OP_reg0};
		else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
			push_register_plus_offset(run, operation - DW_OP_breg0);
		else if (!execute_typed(run, operation))
			cw_machine_execute(machine, operation);
	}
}

/* Runs the expression, which has no pieces. */
static void run_to_end(struct run *run)
{
	struct cw_stack_machine *machine = &run->machine;

	for (unsigned operation; is_sound(run) && cw_machine_next(machine, &operation);)
		execute(run, cw_standard_operation(operation));

	if (run->piece.kind == NOWHERE && machine->depth)
		run->piece = (struct piece){IN_MEMORY, cw_machine_pop(machine).bits};
	if (!is_sound(run))
		run->piece = (struct piece){NOWHERE};
	if (run->piece.kind == NOWHERE)
		cw_tracing_fail(run->tracing, CW_OPTIMISED_OUT);
}

bool cw_compute(struct cw_tracing *tracing, const struct cw_activation *activation,
		const struct cw_dwarf_expression *expression, uint64_t *value)
{
	struct run run = start_run(tracing, activation, expression);

	run_to_end(&run);
	if (run.piece.kind == SPELLED_OUT)
		cw_tracing_fail(tracing, CW_NOT_UNDERSTOOD);
	*value = run.piece.kind == IN_REGISTER ? register_value(&run, run.piece.number) : run.piece.number;
	return is_sound(&run);
}

/* The bytes of the piece that are known, of which up to `wanted` are read from memory. Returns how many. */
static size_t read_piece(struct run *run, uint64_t wanted, uint8_t bytes[CW_LOCAL_BYTES])
{
	const struct piece *piece = &run->piece;
	size_t count = CW_MIN(piece->kind == SPELLED_OUT ? piece->number : wanted, CW_LOCAL_BYTES);
	uint64_t word;

	switch (piece->kind) {
	case IN_MEMORY:
		return cw_read(run->machine.dump, piece->number, bytes, count, &run->machine.fault) ? count : 0;
	case SPELLED_OUT:
		memcpy(bytes, piece->bytes, count);
		return count;
	case NOWHERE:
		return 0;
	default:
		word = piece->kind == IN_REGISTER ? value_in_register(run, piece->number, wanted) : piece->number;
		for (size_t i = 0; i < sizeof word; i++)
			bytes[run->machine.dump->big_endian ? sizeof word - 1 - i : i] = (uint8_t)(word >> 8 * i);
		return cw_failed(&run->machine.fault) ? 0 : sizeof word;
	}
}

/* Bits are numbered in the order of memory, which on a big-endian machine starts with a byte's highest. */
static unsigned mask_of_bit(const struct run *run, uint64_t index)
{
	return run->machine.dump->big_endian ? 0x80U >> index % 8 : 1U << index % 8;
}

/* Copies `count` bits, from the bit `from` of the piece to the bit `to` of the value. */
static void copy_piece(struct run *run, uint64_t from, uint64_t count, uint64_t to, struct cw_bits *bits)
{
	enum { MOST_BITS = 8 * CW_LOCAL_BYTES, WORD_BITS = 64 };
	uint8_t bytes[CW_LOCAL_BYTES];

	if (from >= MOST_BITS || to >= MOST_BITS)
		return;

	count = CW_MIN(count, MOST_BITS - to);
	uint64_t known = 8 * read_piece(run, (from + count + 7) / 8, bytes);

	/* In a register or a number, though, they count from the lowest (DWARF 5, 2.6.1.2). */
	bool is_word = run->piece.kind == IN_REGISTER || run->piece.kind == COMPUTED;
	if (is_word && run->machine.dump->big_endian) {
		if (from + count > WORD_BITS)
			return;
		from = WORD_BITS - from - count;
	}

	for (uint64_t i = 0; i < count && from + i < known; i++) {
		if (bytes[(from + i) / 8] & mask_of_bit(run, from + i))
			bits->bytes[(to + i) / 8] |= mask_of_bit(run, to + i);
		bits->known[(to + i) / 8] |= mask_of_bit(run, to + i);
	}
}

static void note_place(const struct run *run, struct cw_local *local)
{
	const struct cw_processor *processor = cw_processor_of(run->machine.dump);

	if (run->piece.kind == IN_MEMORY)
		local->addr = run->piece.number;
	if (run->piece.kind == IN_REGISTER && run->piece.number < cw_numbered_count(processor))
		local->register_name = processor->registers[run->piece.number].name;
}

/* A piece that is lost costs only its own bits. If all are, the first gives the reason. */
void cw_locate(struct cw_activations *activations, const struct cw_activation *activation,
	       const struct cw_dwarf_expression *location, uint64_t size, struct cw_local *local)
{
	struct cw_pieces pieces = cw_pieces_of(location, activation->module->dump);
	bool has_any = false;

	for (struct cw_piece piece; cw_next_piece(&pieces, &piece);) {
		struct cw_tracing tracing = {.activations = activations};
		struct run run = start_run(&tracing, activation, &piece.expression);

		run.is_of_variable = true;
		run_to_end(&run);
		copy_piece(&run, piece.from, piece.is_whole ? 8 * CW_MIN(size, CW_LOCAL_BYTES) : piece.count, piece.to,
			   &local->bits);
		has_any |= is_sound(&run);
		if (piece.is_whole && (has_any || tracing.absence == CW_UNREADABLE))
			note_place(&run, local);
		if (!local->absence) {
			local->absence = tracing.absence;
			local->fault = tracing.fault;
		}
	}

	if (has_any)
		local->absence = CW_NOT_ABSENT;
}
