#include "native/frame_chain.h"

struct cw_registers cw_leave_frame(const struct cw_dump *dump, uint64_t frame)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	struct cw_registers caller = {0};

	if (processor->c.leave_frame) {
		processor->c.leave_frame(dump, frame, &caller);
		return caller;
	}

	cw_load_register(dump, &caller, processor->fp, frame);
	cw_load_register(dump, &caller, processor->pc, frame + dump->word_size);
	cw_set_register(&caller, processor->sp, frame + 2 * dump->word_size);
	caller.values[processor->pc] = cw_without_signature(dump, caller.values[processor->pc]);
	return caller;
}

static bool may_be_return_address(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);
	if (!segment || !(segment->permissions & CW_EXECUTE))
		return false;

	return !cw_readable(dump, addr - 1, 1, CW_IGNORE_FAULT) ||
	       cw_processor_of(dump)->code.follows_call(dump, addr) || cw_is_signal_return(dump, addr);
}

/* Once a function has made a call, the link register leads back into that same function. */
static bool has_made_call(struct cw_module *module, uint64_t pc, uint64_t link)
{
	const struct cw_symbol *symbol = cw_module_symbol_at(module, pc);

	return symbol && link - 1 >= module->low && link - 1 < module->high &&
	       cw_module_symbol_at(module, link - 1) == symbol;
}

enum cw_chain_step cw_follow_chain(struct cw_module *module, const struct cw_registers *registers, bool was_running,
				   struct cw_registers *caller)
{
	const struct cw_dump *dump = module->dump;
	const struct cw_processor *processor = cw_processor_of(dump);
	unsigned chain = processor->c.chain;
	if (!chain || !cw_has_register(registers, chain))
		return CW_CHAIN_BREAKS;

	uint64_t frame = registers->values[chain], sp = registers->values[processor->sp];
	*caller = cw_leave_frame(dump, frame);

	/* Unless it has saved the link register, the frame that the chain starts with is its caller's. */
	uint64_t link = cw_without_signature(dump, registers->values[processor->link]);
	if (was_running && caller->values[processor->pc] != link && may_be_return_address(dump, link) &&
	    !has_made_call(module, registers->values[processor->pc], link)) {
		*caller = (struct cw_registers){0};
		cw_set_register(caller, processor->pc, link);
		cw_set_register(caller, processor->sp, sp);
		cw_set_register(caller, chain, frame);
		return CW_CHAIN_LEADS_ON;
	}

	bool is_last = cw_has_register(caller, processor->sp) && !caller->values[processor->sp];
	if (is_last || (!frame && !was_running))
		return CW_CHAIN_ENDS;

	uint64_t callers_sp = caller->values[processor->sp];
	bool is_above = callers_sp > sp && cw_dump_segment_at(dump, callers_sp - 1) == cw_dump_segment_at(dump, frame);
	return is_above && may_be_return_address(dump, caller->values[processor->pc]) ? CW_CHAIN_LEADS_ON
										      : CW_CHAIN_BREAKS;
}
