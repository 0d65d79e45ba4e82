/* The head of a class file, and its constant pool. The VM does the like in runtime/bcutil/ClassFileWriter.cpp. */
#include "openj9/anatomy/rebuild.h"

uint16_t cw_j9_file_index(const struct cw_j9_rebuild *rebuild, uint64_t rom_index, struct cw_fault *fault)
{
	if (rom_index >= rebuild->constant_count)
		return cw_fail(fault, CW_FAULT_CORRUPT, rebuild->rom.addr, "an index past the constant pool");
	return rebuild->indexes[rom_index];
}

const char *cw_j9_file_text(const struct cw_j9_rebuild *rebuild, uint64_t srp)
{
	uint64_t addr = srp && !cw_failed(rebuild->fault) ? cw_j9_srp(rebuild->j9, srp, rebuild->fault) : 0;
	const char *text = addr ? cw_j9_utf8(rebuild->j9, addr, &rebuild->builder->arena, rebuild->fault) : NULL;

	cw_builder_spend(rebuild->builder, strlen(cw_or_empty(text)));
	return text;
}

uint16_t cw_j9_file_utf8(const struct cw_j9_rebuild *rebuild, uint64_t srp)
{
	return cw_pool_utf8(rebuild->builder, cw_j9_file_text(rebuild, srp));
}

uint16_t cw_j9_file_class(const struct cw_j9_rebuild *rebuild, uint64_t srp)
{
	return cw_pool_class(rebuild->builder, cw_j9_file_text(rebuild, srp));
}

uint16_t cw_j9_file_name_and_type(const struct cw_j9_rebuild *rebuild, uint64_t srp)
{
	uint64_t pair = cw_j9_srp(rebuild->j9, srp, rebuild->fault);
	if (!pair)
		return 0;

	const char *name = cw_j9_file_text(rebuild, pair);
	return cw_pool_name_and_type(rebuild->builder, name, cw_j9_file_text(rebuild, pair + CW_J9_SRP_SIZE));
}

void cw_j9_file_classes(const struct cw_j9_rebuild *rebuild, uint64_t first, uint64_t count, struct cw_rows *rows)
{
	for (uint64_t i = 0; i < count && !cw_failed(rebuild->fault); i++)
		CW_ADD_ROW(rows, cw_j9_file_class(rebuild, first + i * CW_J9_SRP_SIZE));
}

static enum cw_pool_tag tag_of(const struct cw_j9_rebuild *rebuild, uint64_t index)
{
	static const enum cw_pool_tag tags[] = {
		[CW_J9_UNUSED] = CW_POOL_UNUSED,
		[CW_J9_CLASS] = CW_POOL_CLASS,
		[CW_J9_STRING] = CW_POOL_STRING,
		[CW_J9_INT] = CW_POOL_INTEGER,
		[CW_J9_FLOAT] = CW_POOL_FLOAT,
		[CW_J9_LONG] = CW_POOL_LONG,
		[CW_J9_DOUBLE] = CW_POOL_DOUBLE,
		[CW_J9_FIELD] = CW_POOL_FIELD,
		[CW_J9_METHOD] = CW_POOL_METHOD,
		[CW_J9_INTERFACE_METHOD] = CW_POOL_INTERFACE_METHOD,
		[CW_J9_METHOD_TYPE] = CW_POOL_METHOD_TYPE,
		[CW_J9_METHOD_HANDLE] = CW_POOL_METHOD_HANDLE,
		[CW_J9_DYNAMIC] = CW_POOL_DYNAMIC,
	};
	struct cw_j9_constant_type type = cw_j9_constant_type(rebuild->j9, rebuild->rom, index, rebuild->fault);

	if (cw_starts_with(type.name, "INTERFACE_"))
		return CW_POOL_INTERFACE_METHOD;
	return strcmp(type.name, "ANNOTATION_UTF8") == 0 ? CW_POOL_UTF8 : tags[type.kind];
}

static struct cw_pool_entry read_entry(const struct cw_j9_rebuild *rebuild, uint64_t index)
{
	/* The second half of some entries has their type in its low bits (J9DescriptionCpTypeShift). */
	enum { TYPE_BITS = 4 };
	const struct cw_dump *dump = rebuild->j9->dump;
	struct cw_fault *fault = rebuild->fault;
	uint64_t addr = cw_j9_constant_address(rebuild->rom, index);
	struct cw_pool_entry entry = {.tag = tag_of(rebuild, index)};

	switch (entry.tag) {
	case CW_POOL_UTF8:
	case CW_POOL_CLASS:
	case CW_POOL_STRING:
	case CW_POOL_METHOD_TYPE:
		entry.text = cw_j9_file_text(rebuild, addr);
		break;
	case CW_POOL_INTEGER:
	case CW_POOL_FLOAT:
	case CW_POOL_LONG:
	case CW_POOL_DOUBLE:
		entry.bits = cw_read_uint(dump, addr, cw_pool_takes_two(entry.tag) ? 8 : 4, fault);
		break;
	case CW_POOL_FIELD:
	case CW_POOL_METHOD:
	case CW_POOL_INTERFACE_METHOD:
		entry.first = cw_j9_file_index(rebuild, cw_read_uint(dump, addr, 4, fault), fault);
		entry.second = cw_j9_file_name_and_type(rebuild, addr + 4);
		break;
	case CW_POOL_METHOD_HANDLE:
		entry.first = cw_read_uint(dump, addr + 4, 4, fault) >> TYPE_BITS;
		entry.second = cw_j9_file_index(rebuild, cw_read_uint(dump, addr, 4, fault), fault);
		break;
	case CW_POOL_DYNAMIC:
		entry.first = cw_read_uint(dump, addr + 4, 4, fault) >> TYPE_BITS;
		entry.second = cw_j9_file_name_and_type(rebuild, addr);
		break;
	default:
		break;
	}
	return entry;
}

static void copy_pool(struct cw_j9_rebuild *rebuild)
{
	struct cw_class_builder *builder = rebuild->builder;
	rebuild->constant_count = cw_ptr_count(rebuild->rom, "romConstantPoolCount", UINT16_MAX, rebuild->fault);
	rebuild->indexes = cw_arena_alloc(&builder->arena, rebuild->constant_count + 1, sizeof *rebuild->indexes);

	uint64_t next = 1;
	for (size_t i = 1; i < rebuild->constant_count && !cw_failed(rebuild->fault); i++) {
		rebuild->indexes[i] = next;
		next += 1 + cw_pool_takes_two(tag_of(rebuild, i));
	}

	uint64_t name = cw_ptr_address(cw_ptr_member(rebuild->rom, "className"), rebuild->fault);
	char separator = builder->class->flags & (CW_CLASS_HIDDEN | CW_CLASS_ANONYMOUS) ? '/' : '\0';
	cw_pool_start(builder, cw_j9_file_text(rebuild, name), separator,
		      cw_checked_count(next, UINT16_MAX, rebuild->rom.addr, rebuild->fault));

	for (size_t i = 1; i < rebuild->constant_count && !cw_failed(rebuild->fault); i++)
		cw_pool_set(builder, rebuild->indexes[i], read_entry(rebuild, i));
}

void cw_j9_rebuild(struct cw_class_builder *builder)
{
	const struct cw_j9 *j9 = builder->runtime->vm;
	struct cw_fault *fault = &builder->fault;
	struct cw_ptr rom = cw_j9_ptr(j9, "J9ROMClass", builder->class->description);
	struct cw_j9_rebuild rebuild = {.builder = builder, .j9 = j9, .rom = rom, .fault = fault};

	builder->minor_version = cw_ptr_get(rom, "minorVersion", fault);
	builder->major_version = cw_ptr_get(rom, "majorVersion", fault);
	builder->modifiers = cw_ptr_get(rom, "modifiers", fault);
	copy_pool(&rebuild);
	if (cw_failed(fault))
		return;

	builder->super = cw_j9_file_class(&rebuild, cw_ptr_address(cw_ptr_member(rom, "superclassName"), fault));
	uint64_t interface_count = cw_ptr_count(rom, "interfaceCount", UINT16_MAX, fault);
	cw_j9_file_classes(&rebuild, cw_ptr_get(rom, "interfaces", fault), interface_count, &builder->interfaces);

	cw_j9_rebuild_fields(&rebuild);
	cw_j9_rebuild_methods(&rebuild);
	cw_j9_rebuild_attributes(&rebuild);
}
