/* Making the table of types, and filling it. */
#include <string.h>

#include "types/private.h"

struct cw_type *cw_type_create(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size)
{
	cw_types_lock(types);
	struct cw_type *type = cw_arena_alloc(cw_types_arena(types), 1, sizeof *type);
	type->name = cw_arena_copy(cw_types_arena(types), name);
	cw_types_unlock(types);

	type->types = types;
	type->kind = kind;
	type->size = size;
	return type;
}

static void add_builtin(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size, bool is_signed)
{
	struct cw_type *type = cw_type_create(types, kind, name, size);

	type->is_signed = is_signed;
	cw_name_table_put(&types->private->builtins, type->name, type);
}

/* With the sizes that Linux gives them. */
static void add_builtins(struct cw_types *types)
{
	unsigned word = types->dump->word_size;
	const struct {
		const char *signed_name, *unsigned_name;
		unsigned size;
	} integers[] = {
		{"signed char", "unsigned char", 1},
		{"short", "unsigned short", 2},
		{"int", "unsigned int", 4},
		{"signed", "unsigned", 4},
		{"long", "unsigned long", word},
		{"long long", "unsigned long long", 8},
		{"int8_t", "uint8_t", 1},
		{"int16_t", "uint16_t", 2},
		{"int32_t", "uint32_t", 4},
		{"int64_t", "uint64_t", 8},
		{"intptr_t", "uintptr_t", word},
		{"ssize_t", "size_t", word},
	};

	add_builtin(types, CW_TYPE_VOID, "void", 0, false);
	add_builtin(types, CW_TYPE_BOOL, "bool", 1, false);
	add_builtin(types, CW_TYPE_CHARACTER, "char", 1, true);
	add_builtin(types, CW_TYPE_FLOAT, "float", 4, true);
	add_builtin(types, CW_TYPE_FLOAT, "double", 8, true);

	for (size_t i = 0; i < CW_COUNT(integers); i++) {
		add_builtin(types, CW_TYPE_INTEGER, integers[i].signed_name, integers[i].size, true);
		add_builtin(types, CW_TYPE_INTEGER, integers[i].unsigned_name, integers[i].size, false);
	}
}

struct cw_types *cw_types_create(const struct cw_dump *dump)
{
	struct cw_types *types = cw_alloc(1, sizeof *types);
	pthread_mutexattr_t recursive;

	types->dump = dump;
	types->private = cw_alloc(1, sizeof *types->private);

	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&types->private->lock, &recursive);

	add_builtins(types);
	return types;
}

void cw_types_destroy(struct cw_types *types)
{
	if (!types)
		return;

	struct cw_types_private *private = types->private;
	cw_name_table_deinit(&private->builtins);
	cw_name_table_deinit(&private->by_name);
	cw_name_table_deinit(&private->constants);
	cw_name_table_deinit(&private->variables);
	cw_name_table_deinit(&private->derived);
	CW_VECTOR_DEINIT(&private->list);
	cw_arena_deinit(&private->arena);
	pthread_mutex_destroy(&private->lock);
	free(private);
	free(types);
}

void cw_types_lock(struct cw_types *types)
{
	pthread_mutex_lock(&types->private->lock);
}

void cw_types_unlock(struct cw_types *types)
{
	pthread_mutex_unlock(&types->private->lock);
}

struct cw_arena *cw_types_arena(struct cw_types *types)
{
	return &types->private->arena;
}

void cw_types_add(struct cw_types *types, const char *name, const struct cw_type *type)
{
	bool is_new = cw_name_table_put(&types->private->by_name, name, type);
	bool is_alias = strcmp(name, type->name) != 0;

	if (is_new && !is_alias)
		CW_PUSH(&types->private->list, type);
}

void cw_types_add_constant(struct cw_types *types, const struct cw_constant *constant)
{
	cw_name_table_put(&types->private->constants, constant->name, constant);
}

void cw_types_add_variable(struct cw_types *types, const struct cw_field *variable)
{
	cw_name_table_put(&types->private->variables, variable->name, variable);
}

void cw_types_set_debug_source(struct cw_types *types, struct cw_type_source source)
{
	types->private->debug = source;
}

void cw_types_set_slot_decoder(struct cw_types *types, struct cw_slot_decoder decoder)
{
	types->private->slots = decoder;
}

unsigned cw_types_slot_size(const struct cw_types *types, enum cw_packed_slot slot)
{
	const struct cw_slot_decoder *decoder = &types->private->slots;

	return decoder->size ? decoder->size(decoder->context, slot) : types->dump->word_size;
}

uint64_t cw_types_decode_slot(const struct cw_types *types, enum cw_packed_slot slot, uint64_t raw, unsigned size)
{
	const struct cw_slot_decoder *decoder = &types->private->slots;

	return decoder->decode ? decoder->decode(decoder->context, slot, raw, size) : raw;
}
