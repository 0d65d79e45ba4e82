/* The attributes of a class itself, from the members of InstanceKlass (oops/instanceKlass.hpp). */
#include "hotspot/anatomy/rebuild.h"

/* JDK 28 marks the classes that have identity with a modifier, which only files of its preview may hold. */
static void copy_inner_classes(const struct cw_class_builder *builder, struct cw_cursor *numbers, struct cw_rows *rows)
{
	enum { ROW_SIZE = 8, IDENTITY = 0x20, PREVIEW = 0xffff };
	uint16_t unwanted = builder->minor_version == PREVIEW ? 0 : IDENTITY;

	while (numbers->end - numbers->at >= ROW_SIZE && !cw_failed(&numbers->fault)) {
		uint16_t inner = cw_cursor_uint(numbers, 2);
		uint16_t outer = cw_cursor_uint(numbers, 2);
		uint16_t name = cw_cursor_uint(numbers, 2);
		CW_ADD_ROW(rows, inner, outer, name, cw_cursor_uint(numbers, 2) & ~unwanted);
	}
}

/* The two numbers that are left over after the rows are the enclosing method's. */
static void add_inner_classes(struct cw_class_builder *builder, struct cw_ptr klass)
{
	struct cw_fault fault = {0};
	struct cw_cursor numbers =
		cw_hs_array(builder->runtime->vm, cw_ptr_get(klass, "_inner_classes", &fault), 2, &fault);
	CW_SCOPED_ROWS rows = {0};
	copy_inner_classes(builder, &numbers, &rows);

	bool is_enclosed = numbers.at < numbers.end;
	uint16_t class = is_enclosed ? cw_cursor_uint(&numbers, 2) : 0;
	uint16_t method = is_enclosed ? cw_cursor_uint(&numbers, 2) : 0;
	cw_fail_like(&fault, &numbers.fault);
	if (cw_builder_lacks(builder, "inner classes", &fault))
		return;

	cw_attribute_add_rows(builder, &builder->attributes, "InnerClasses", &rows);
	cw_attribute_add_enclosing_method(builder, class, method);
}

/*
 * Until JDK 26 and updates of 25, one array starts with the offset of each entry, in two halves. After that the offsets
 * are an array of their own (oops/bsmAttribute.hpp). Either way the entries follow one another as in the file.
 */
static void add_bootstrap_methods(struct cw_class_builder *builder)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault *fault = &builder->fault;
	struct cw_ptr pool = cw_hs_ptr(hs, "ConstantPool", builder->class->description);
	bool is_one_array = cw_ptr_has(pool, "_operands");

	uint64_t array = cw_ptr_get(pool, is_one_array ? "_operands" : "_bsm_entries->_bootstrap_methods", fault);
	struct cw_cursor numbers = cw_hs_array(hs, array, 2, fault);
	if (numbers.at == numbers.end)
		return;

	uint64_t count;
	if (is_one_array) {
		uint64_t low_half = cw_cursor_uint(&numbers, 2);
		count = (cw_cursor_uint(&numbers, 2) << 16 | low_half) / 2;
		cw_cursor_skip(&numbers, 4 * (count - 1));
	} else {
		struct cw_cursor offsets = cw_hs_array(hs, cw_ptr_get(pool, "_bsm_entries->_offsets", fault), 4, fault);
		count = (offsets.end - offsets.at) / 4;
	}

	CW_SCOPED_ROWS rows = {0};
	while (rows.count < count && !cw_failed(&numbers.fault)) {
		uint16_t handle = cw_cursor_uint(&numbers, 2);
		uint16_t argument_count = cw_cursor_uint(&numbers, 2);
		CW_ADD_ROW(&rows, handle, argument_count);
		for (unsigned i = 0; i < argument_count; i++)
			cw_put(&rows.bytes, cw_cursor_uint(&numbers, 2), 2);
	}
	cw_fail_like(fault, &numbers.fault);
	cw_attribute_add_rows(builder, &builder->attributes, "BootstrapMethods", &rows);
}

static void add_debug_extension(struct cw_class_builder *builder, struct cw_ptr klass)
{
	enum { LONGEST = 1 << 20 };
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};
	struct cw_fault fault = {0};

	uint64_t addr = cw_ptr_get(klass, "_source_debug_extension", &fault);
	if (addr)
		cw_text_add(&contents, cw_or_empty(cw_read_string(builder->runtime->dump, addr, LONGEST,
								  &builder->arena, &fault)));
	if (!cw_builder_lacks(builder, "SourceDebugExtension", &fault))
		cw_attribute_add(builder, &builder->attributes, "SourceDebugExtension", &contents);
}

/* The addresses of members that are not exported, or only lately; 0 for one that this release does not have. */
struct hidden_members {
	uint64_t nest_members, nest_host_index, permitted_subclasses, record_components;
};

/*
 * They lie between two that are exported:
 *   from JDK 11  _inner_classes, _nest_members, _nest_host_index, _nest_host, _source_debug_extension
 *   by JDK 17    _inner_classes, _nest_members, _nest_host, _permitted_subclasses, _record_components, ...
 * In the second form, _nest_host_index and _this_class_index precede _static_oop_field_count.
 */
static struct hidden_members find_hidden_members(const struct cw_hs *hs, struct cw_ptr klass, struct cw_fault *fault)
{
	enum { WORDS_IN_8 = 1, WORDS_IN_11 = 4, WORDS_IN_17 = 5 };
	uint64_t first = cw_ptr_address(cw_ptr_member(klass, "_inner_classes"), fault);
	uint64_t end = cw_ptr_address(cw_ptr_member(klass, "_source_debug_extension"), fault);
	uint64_t word = hs->word;
	uint64_t words = (end - first) / word;

	if (words == WORDS_IN_8)
		return (struct hidden_members){0};
	if (words == WORDS_IN_11 && cw_hs_is_release(hs, CW_HS_UP_TO(13)))
		return (struct hidden_members){.nest_members = first + word, .nest_host_index = first + 2 * word};
	if (words != WORDS_IN_17 || !cw_hs_is_release(hs, CW_HS_FROM(17))) {
		cw_fail(fault, CW_FAULT_UNSUPPORTED, first, "this release's way to keep them");
		return (struct hidden_members){0};
	}

	struct cw_ptr host_index = cw_ptr_member(klass, "_nest_host_index");
	if (!cw_ptr_has(klass, "_nest_host_index"))
		host_index = cw_ptr_subtract(cw_ptr_member(klass, "_static_oop_field_count"), 2);
	return (struct hidden_members){
		.nest_members = first + word,
		.nest_host_index = cw_ptr_address(host_index, fault),
		.permitted_subclasses = end - 2 * word,
		.record_components = end - word,
	};
}

/* An index in memory that was found by its neighbours is believed only if it names the right kind of constant. */
static uint16_t read_index(struct cw_class_builder *builder, uint64_t addr, enum cw_pool_tag tag,
			   struct cw_fault *fault)
{
	uint16_t index = cw_read_uint(builder->runtime->dump, addr, 2, fault);

	if (index && cw_pool_at(builder, index).tag != tag)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "the index of a constant of the wrong kind");
	return index;
}

static void add_class_list(struct cw_class_builder *builder, const char *name, uint64_t member)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault fault = {0};
	struct cw_cursor indexes = cw_hs_array(hs, member ? cw_read_word(hs->dump, member, &fault) : 0, 2, &fault);

	CW_SCOPED_ROWS rows = {0};
	for (uint64_t at = indexes.at; at < indexes.end && !cw_failed(&fault); at += 2)
		CW_ADD_ROW(&rows, read_index(builder, at, CW_POOL_CLASS, &fault));
	if (!cw_builder_lacks(builder, name, &fault))
		cw_attribute_add_rows(builder, &builder->attributes, name, &rows);
}

static bool is_generic_signature(struct cw_pool_entry entry)
{
	if (entry.tag != CW_POOL_UTF8 || !cw_ends_with(entry.text, ";"))
		return false;

	char kind = entry.text[strspn(entry.text, "[")];
	return kind == 'T' || (kind == 'L' && strchr(entry.text, '<'));
}

/*
 * A RecordComponent, of which nothing is exported, has two pointers to annotations and then the indexes of its name,
 * its descriptor and its signature. Until after JDK 21, a count of attributes precedes the last
 * (oops/recordComponent.hpp).
 */
static void add_component(struct cw_class_builder *builder, uint64_t addr, struct cw_rows *rows, struct cw_fault *fault)
{
	const struct cw_hs *hs = builder->runtime->vm;
	uint64_t indexes = addr + 2 * (uint64_t)hs->word;
	CW_ADD_ROW(rows, read_index(builder, indexes, CW_POOL_UTF8, fault),
		   read_index(builder, indexes + 2, CW_POOL_UTF8, fault));

	CW_SCOPED_ROWS attributes = {0};
	uint16_t signature = cw_read_uint(hs->dump, indexes + 6, 2, fault);
	if (!signature && cw_hs_is_release(hs, CW_HS_FROM(22)))
		signature = cw_read_uint(hs->dump, indexes + 4, 2, fault);
	if (is_generic_signature(cw_pool_at(builder, signature)))
		cw_attribute_add_index(builder, &attributes, "Signature", signature);

	cw_hs_rebuild_annotations(builder, &attributes, CW_ON_DECLARATION, cw_read_word(hs->dump, addr, fault));
	cw_hs_rebuild_annotations(builder, &attributes, CW_ON_TYPES, cw_read_word(hs->dump, addr + hs->word, fault));
	cw_put_rows(&rows->bytes, &attributes);
}

static void add_record(struct cw_class_builder *builder, uint64_t member)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault fault = {0};
	uint64_t array = member ? cw_read_word(hs->dump, member, &fault) : 0;
	struct cw_cursor components = cw_hs_array(hs, array, hs->word, &fault);
	cw_checked_count((components.end - components.at) / hs->word, UINT16_MAX, array, &fault);

	CW_SCOPED_ROWS rows = {0};
	for (uint64_t at = components.at; at < components.end && !cw_failed(&fault); at += hs->word)
		add_component(builder, cw_read_word(hs->dump, at, &fault), &rows, &fault);
	if (!cw_builder_lacks(builder, "Record", &fault) && array)
		cw_attribute_add_record(builder, &rows);
}

static void add_from_hidden_members(struct cw_class_builder *builder, struct cw_ptr klass)
{
	struct cw_fault fault = {0};
	struct hidden_members members = find_hidden_members(builder->runtime->vm, klass, &fault);
	uint16_t host =
		members.nest_host_index ? read_index(builder, members.nest_host_index, CW_POOL_CLASS, &fault) : 0;
	if (cw_builder_lacks(builder, "nests, record components and permitted subclasses", &fault))
		return;

	cw_attribute_add_index(builder, &builder->attributes, "NestHost", host);
	add_class_list(builder, "NestMembers", members.nest_members);
	add_class_list(builder, "PermittedSubclasses", members.permitted_subclasses);
	add_record(builder, members.record_components);
}

void cw_hs_rebuild_attributes(struct cw_class_builder *builder)
{
	struct cw_ptr klass = cw_hs_ptr(builder->runtime->vm, "InstanceKlass", builder->class->addr);
	struct cw_rows *attributes = &builder->attributes;

	cw_attribute_add_index(builder, attributes, "Signature",
			       cw_hs_class_number(builder, "_generic_signature_index"));
	cw_attribute_add_index(builder, attributes, "SourceFile",
			       cw_hs_class_number(builder, "_source_file_name_index"));
	add_debug_extension(builder, klass);
	cw_hs_rebuild_annotations(builder, attributes, CW_ON_DECLARATION,
				  cw_hs_annotations_of(builder, CW_HS_OF_CLASS));
	cw_hs_rebuild_annotations(builder, attributes, CW_ON_TYPES,
				  cw_hs_annotations_of(builder, CW_HS_OF_CLASS_TYPES));

	add_from_hidden_members(builder, klass);
	add_bootstrap_methods(builder);
	add_inner_classes(builder, klass);
}
