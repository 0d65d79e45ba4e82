/* The constant pool of a class file that is being built. */
#include <inttypes.h>

#include "vm/classfile/builder.h"

void cw_pool_start(struct cw_class_builder *builder, const char *vm_name, char separator, size_t count)
{
	builder->vm_name = cw_or_empty(vm_name);
	char *name = cw_arena_copy(&builder->result->arena, builder->vm_name);
	builder->result->name = name;

	char *suffix = separator ? strrchr(name, separator) : NULL;
	bool ends_with_address =
		suffix && suffix[1] == '0' && !suffix[1 + strspn(suffix + 1, "0123456789abcdefABCDEFx")];
	if (ends_with_address)
		*suffix = '\0';

	do
		CW_PUSH(&builder->pool, (struct cw_pool_entry){0});
	while (builder->pool.count < count);
}

static bool has_text(enum cw_pool_tag tag)
{
	return tag == CW_POOL_UTF8 || tag == CW_POOL_CLASS || tag == CW_POOL_STRING || tag == CW_POOL_METHOD_TYPE;
}

/* Text is NULL after a fault. */
static struct cw_pool_entry as_in_file(const struct cw_class_builder *builder, struct cw_pool_entry entry)
{
	entry.text = has_text(entry.tag) ? cw_or_empty(entry.text) : "";
	if (entry.tag != CW_POOL_STRING && strcmp(entry.text, builder->vm_name) == 0)
		entry.text = builder->result->name;
	return entry;
}

static void spell_key(struct cw_text *key, struct cw_pool_entry entry)
{
	cw_text_printf(key, "%d %d %d %" PRIx64 " %s", entry.tag, entry.first, entry.second, entry.bits, entry.text);
}

void cw_pool_set(struct cw_class_builder *builder, uint16_t index, struct cw_pool_entry entry)
{
	entry = as_in_file(builder, entry);
	size_t length = strlen(entry.text);
	if (!cw_builder_spend(builder, length) || length > UINT16_MAX || index >= builder->pool.count) {
		cw_fail(&builder->fault, CW_FAULT_CORRUPT, builder->class->description,
			"constants too large for a class");
		return;
	}
	builder->pool.items[index] = entry;

	CW_SCOPED(cw_text_deinit) struct cw_text key = {0};
	spell_key(&key, entry);
	if (!cw_name_table_get(&builder->indexes, key.bytes))
		cw_name_table_put(&builder->indexes, cw_arena_copy(&builder->arena, key.bytes),
				  cw_arena_clone(&builder->arena, &index, 1, sizeof index));
}

uint16_t cw_pool_add(struct cw_class_builder *builder, struct cw_pool_entry entry)
{
	CW_SCOPED(cw_text_deinit) struct cw_text key = {0};
	spell_key(&key, as_in_file(builder, entry));
	const uint16_t *known = cw_name_table_get(&builder->indexes, key.bytes);
	if (known)
		return *known;

	size_t index = builder->pool.count;
	size_t end = index + 1 + cw_pool_takes_two(entry.tag);
	if (end > UINT16_MAX)
		return cw_fail(&builder->fault, CW_FAULT_UNSUPPORTED, builder->class->description,
			       "more constants than a class file can hold");

	while (builder->pool.count < end)
		CW_PUSH(&builder->pool, (struct cw_pool_entry){0});
	entry.text = cw_arena_copy(&builder->arena, cw_or_empty(entry.text));
	cw_pool_set(builder, index, entry);
	return index;
}

uint16_t cw_pool_utf8(struct cw_class_builder *builder, const char *text)
{
	return text ? cw_pool_add(builder, (struct cw_pool_entry){.tag = CW_POOL_UTF8, .text = text}) : 0;
}

uint16_t cw_pool_class(struct cw_class_builder *builder, const char *internal_name)
{
	return internal_name ? cw_pool_add(builder, (struct cw_pool_entry){.tag = CW_POOL_CLASS, .text = internal_name})
			     : 0;
}

uint16_t cw_pool_name_and_type(struct cw_class_builder *builder, const char *name, const char *descriptor)
{
	if (!name)
		return 0;

	struct cw_pool_entry entry = {.tag = CW_POOL_NAME_AND_TYPE, .first = cw_pool_utf8(builder, name)};
	entry.second = cw_pool_utf8(builder, descriptor);
	return cw_pool_add(builder, entry);
}

struct cw_pool_entry cw_pool_at(const struct cw_class_builder *builder, uint64_t index)
{
	return index < builder->pool.count ? builder->pool.items[index] : (struct cw_pool_entry){0};
}

static void write_entry(struct cw_class_builder *builder, struct cw_pool_entry entry, struct cw_text *out)
{
	/* The format has no gaps, so an entry that the VM left unused becomes empty text. */
	if (entry.tag == CW_POOL_UNUSED)
		entry = (struct cw_pool_entry){.tag = CW_POOL_UTF8, .text = ""};

	cw_put(out, entry.tag, 1);
	switch (entry.tag) {
	case CW_POOL_UTF8:
		cw_put(out, strlen(entry.text), 2);
		cw_text_add(out, entry.text);
		break;
	case CW_POOL_CLASS:
	case CW_POOL_STRING:
	case CW_POOL_METHOD_TYPE:
		cw_put(out, cw_pool_utf8(builder, entry.text), 2);
		break;
	case CW_POOL_INTEGER:
	case CW_POOL_FLOAT:
	case CW_POOL_LONG:
	case CW_POOL_DOUBLE:
		cw_put(out, entry.bits, cw_pool_takes_two(entry.tag) ? 8 : 4);
		break;
	default:
		cw_put(out, entry.first, entry.tag == CW_POOL_METHOD_HANDLE ? 1 : 2);
		cw_put(out, entry.second, 2);
	}
}

/* Writing an entry may add the Utf8 that it needs, so the count is known only at the end. */
void cw_pool_write(struct cw_class_builder *builder, struct cw_text *out)
{
	CW_SCOPED_ROWS entries = {0};

	for (entries.count = 1; entries.count < builder->pool.count;) {
		struct cw_pool_entry entry = builder->pool.items[entries.count];
		write_entry(builder, entry, &entries.bytes);
		entries.count += 1 + cw_pool_takes_two(entry.tag);
	}
	cw_put_rows(out, &entries);
}
