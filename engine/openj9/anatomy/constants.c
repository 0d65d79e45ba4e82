/* The constant pool of a ROM class. Its entries are the J9ROM...Ref structures of runtime/oti/j9nonbuilder.h. */
#include "openj9/anatomy/rom.h"

static enum cw_j9_constant_kind kind_named(const char *name, struct cw_fault *fault)
{
	static const struct cw_j9_constant_type types[] = {
		{CW_J9_CLASS, "CLASS"},
		{CW_J9_STRING, "STRING"},
		{CW_J9_STRING, "ANNOTATION_UTF8"},
		{CW_J9_INT, "INT"},
		{CW_J9_FLOAT, "FLOAT"},
		{CW_J9_LONG, "LONG"},
		{CW_J9_DOUBLE, "DOUBLE"},
		{CW_J9_FIELD, "FIELD"},
		{CW_J9_INTERFACE_METHOD, "INTERFACE_METHOD"},
		{CW_J9_METHOD_TYPE, "METHOD_TYPE"},
		{CW_J9_METHOD_HANDLE, "METHODHANDLE"},
		{CW_J9_DYNAMIC, "CONSTANT_DYNAMIC"},
	};
	for (size_t i = 0; i < CW_COUNT(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return types[i].kind;

	/* Releases differ in how many types they have for methods, by the instructions that use them. */
	if (cw_ends_with(name, "_METHOD"))
		return CW_J9_METHOD;
	if (!cw_starts_with(name, "UNUSED"))
		cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "a constant pool entry of an unknown type");
	return CW_J9_UNUSED;
}

/* Each entry has a byte in a row of 32-bit words, from the low end (J9_CP_TYPE in runtime/oti/j9cp.h). */
struct cw_j9_constant_type cw_j9_constant_type(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index,
					       struct cw_fault *fault)
{
	static const char prefix[] = "J9CPTYPE_";
	uint64_t row = cw_ptr_get(rom_class, "cpShapeDescription", fault);
	uint8_t shape = cw_read_uint(j9->dump, row + index / 4 * 4, 4, fault) >> 8 * (index % 4);

	const struct cw_type *names = cw_types_find(j9->types, "J9ConstantPool");
	for (size_t i = 0; names && i < names->constant_count; i++) {
		const struct cw_constant *constant = &names->constants[i];
		if (constant->value != shape || !cw_starts_with(constant->name, prefix))
			continue;
		const char *name = constant->name + strlen(prefix);
		return (struct cw_j9_constant_type){.kind = kind_named(name, fault), .name = name};
	}

	cw_fail(fault, CW_FAULT_NO_CONSTANT, 0, "J9CPTYPE_ of a constant pool entry");
	return (struct cw_j9_constant_type){.kind = CW_J9_UNUSED, .name = "UNUSED"};
}

/* There is a pointer for each flag that is set, in the order of the flags (getSRPPtr in runtime/util/optinfo.c). */
uint64_t cw_j9_optional_slot(struct cw_ptr rom_class, uint64_t flag, struct cw_fault *fault)
{
	uint64_t flags = cw_ptr_get(rom_class, "optionalFlags", fault);
	if (!(flags & flag))
		return 0;

	uint64_t parts_before = __builtin_popcountll(flags & (flag - 1));
	return cw_ptr_get(rom_class, "optionalInfo", fault) + parts_before * CW_J9_SRP_SIZE;
}

/* `srp` leads to a J9ROMNameAndSignature. `owner` may be NULL. */
static void set_member(const struct cw_j9 *j9, const char *owner, uint64_t srp, struct cw_instruction *into,
		       struct cw_arena *arena)
{
	uint64_t pair = cw_j9_srp(j9, srp, &into->fault);
	const char *name = cw_j9_text_via(j9, pair, arena, &into->fault);
	const char *signature = cw_j9_text_via(j9, pair + CW_J9_SRP_SIZE, arena, &into->fault);
	cw_instruction_set_member(into, owner, name, signature, arena);
}

/* The entry whose index is the first half of this one. */
static uint64_t entry_named_by(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t entry, struct cw_fault *fault)
{
	return cw_j9_constant_address(rom_class, cw_read_uint(j9->dump, entry, 4, fault));
}

static void set_field_or_method(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t entry,
				struct cw_instruction *into, struct cw_arena *arena)
{
	const char *owner = cw_j9_text_via(j9, entry_named_by(j9, rom_class, entry, &into->fault), arena, &into->fault);
	set_member(j9, owner, entry + 4, into, arena);
}

static void set_number(const struct cw_j9 *j9, uint64_t entry, const char *descriptor, struct cw_instruction *into,
		       struct cw_arena *arena)
{
	uint64_t bits = cw_read_uint(j9->dump, entry, cw_primitive_size(descriptor[0]), &into->fault);
	cw_instruction_set_number(into, descriptor, bits, arena);
}

void cw_j9_constant(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		    struct cw_arena *arena)
{
	struct cw_fault *fault = &into->fault;
	uint64_t entry = cw_j9_constant_address(rom_class, index);
	if (index >= cw_ptr_get(rom_class, "romConstantPoolCount", fault)) {
		cw_fail(fault, CW_FAULT_CORRUPT, entry, "an index past the constant pool");
		return;
	}

	switch (cw_j9_constant_type(j9, rom_class, index, fault).kind) {
	case CW_J9_UNUSED:
		break;
	case CW_J9_CLASS:
		cw_instruction_set_class(into, cw_j9_text_via(j9, entry, arena, fault), arena);
		break;
	case CW_J9_STRING:
	case CW_J9_METHOD_TYPE:
		cw_instruction_set_string(into, cw_j9_text_via(j9, entry, arena, fault), arena);
		break;
	case CW_J9_INT:
		set_number(j9, entry, "I", into, arena);
		break;
	case CW_J9_FLOAT:
		set_number(j9, entry, "F", into, arena);
		break;
	case CW_J9_LONG:
		set_number(j9, entry, "J", into, arena);
		break;
	case CW_J9_DOUBLE:
		set_number(j9, entry, "D", into, arena);
		break;
	case CW_J9_FIELD:
	case CW_J9_METHOD:
	case CW_J9_INTERFACE_METHOD:
		set_field_or_method(j9, rom_class, entry, into, arena);
		break;
	case CW_J9_METHOD_HANDLE:
		/* It is shown as its member, but what it loads is an object. */
		set_field_or_method(j9, rom_class, entry_named_by(j9, rom_class, entry, fault), into, arena);
		into->descriptor = "L";
		break;
	case CW_J9_DYNAMIC:
		set_member(j9, NULL, entry, into, arena);
		break;
	}
}

void cw_j9_call_site(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		     struct cw_arena *arena)
{
	uint64_t sites = cw_ptr_get(rom_class, "callSiteData", &into->fault);
	set_member(j9, NULL, sites + index * CW_J9_SRP_SIZE, into, arena);
}
