#include "pages/threads/c_locals.h"

#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "native/module_types.h"

struct words {
	struct cw_text value, meaning;
	struct cw_shown shown;
	uint64_t object; /* the Java object that it stands for, or 0 */
	bool is_pointer;
};

static void words_deinit(struct words *words)
{
	cw_text_deinit(&words->value);
	cw_text_deinit(&words->meaning);
}

/* A pointer to an object's first byte, such as a char *, need not mean the object. */
static uint64_t object_of(struct cw_runtime *runtime, const struct cw_local *local, const struct words *words)
{
	uint64_t addr = words->shown.link.addr;

	if (!words->is_pointer || !cw_runtime_has_heap(runtime))
		return 0;
	if (cw_is_jni_reference(local->type))
		addr = cw_jni_referent(runtime, addr, CW_IGNORE_FAULT);
	return !words->meaning.length && cw_is_heap_object(runtime, addr) ? addr : 0;
}

static struct words words_for(struct cw_page *page, const struct cw_local *local)
{
	struct cw_runtime *runtime = &page->session->runtime;
	struct words words = {0};

	words.shown = cw_local_show(local, &words.value, &words.meaning);
	words.is_pointer = local->type->kind == CW_TYPE_POINTER && cw_ptr_is_set(words.shown.link);
	words.object = object_of(runtime, local, &words);
	if (words.object)
		cw_object_preview(runtime->model, words.object, &words.meaning, CW_IGNORE_FAULT);
	return words;
}

/* A structure of the VM's is best told by its name, and one of the program's by its contents. */
static void describe_target(struct cw_page *page, const struct cw_local *local, struct words *words)
{
	struct cw_runtime *runtime = &page->session->runtime;
	struct cw_ptr target = words->shown.link;
	const struct cw_type *namesake = cw_types_find(runtime->types, target.type->name);
	bool is_the_vms = namesake && namesake->origin != CW_ORIGIN_NONE && target.type->kind == CW_TYPE_STRUCT;
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};

	if (cw_is_jni_reference(local->type) && cw_runtime_has_heap(runtime))
		cw_text_add(&words->meaning, "refers to no object");
	else if (!is_the_vms && target.type->kind != CW_TYPE_POINTER && cw_show_target(target, &contents))
		cw_text_printf(&words->meaning, "-> %s", contents.bytes);
	else if (!cw_whatis_briefly(runtime, target.addr, page->reader.deferral, &words->meaning))
		cw_text_add(&words->meaning, "unmapped");
}

static void link_value(struct cw_row *row, const struct words *words)
{
	struct cw_ptr target = words->shown.link;

	if (words->object) {
		cw_row_link_object(row, words->object);
		row->unfold = row->link;
	} else if (cw_ptr_is_set(target) && cw_dump_segment_at(row->page->session->dump, target.addr)) {
		const struct cw_type *type = cw_dwarf_type_has_name(target.type) ? target.type : NULL;

		cw_row_link_address(row, target.addr, type);
		if (type && type->kind == CW_TYPE_ARRAY && type->length)
			cw_row_link(row, "print %s", cw_typed_address(row->arena, type, target.addr));
		row->unfold = cw_starts_with(row->link, "print ") ? row->link : NULL;
	}
}

void cw_row_c_value(struct cw_row *row, const struct cw_local *local)
{
	CW_SCOPED(words_deinit) struct words words = words_for(row->page, local);

	if (cw_failed(&words.shown.fault)) {
		cw_row_fault(row, &words.shown.fault);
		cw_row_skip(row);
		return;
	}

	enum cw_role role = words.is_pointer ? CW_ROLE_ADDRESS : CW_ROLE_NUMBER;
	if (local->absence || local->later_line)
		role = CW_ROLE_DIM;
	cw_row_text(row, words.shown.is_null ? CW_ROLE_NULL : role, cw_text_string(&words.value));

	if (local->later_line) {
		cw_row_printf(row, CW_ROLE_DIM, "declared further on, at line %u", local->later_line);
		return;
	}

	if (words.is_pointer && !words.meaning.length)
		describe_target(row->page, local, &words);
	cw_row_text(row, cw_text_string(&words.meaning)[0] == '"' ? CW_ROLE_STRING : CW_ROLE_DIM,
		    words.meaning.length ? words.meaning.bytes : NULL);
	link_value(row, &words);
}

/* There is room for one thing: an object, a text or a name if it has one, and else its number. */
static void add_argument(struct cw_page *page, const struct cw_local *argument, struct cw_text *text)
{
	CW_SCOPED(words_deinit) struct words words = words_for(page, argument);
	const char *meaning = cw_text_string(&words.meaning);
	bool is_named = argument->type->kind == CW_TYPE_ENUM && *meaning && !cw_starts_with(meaning, "0x");
	bool is_quoted = *meaning == '"' || *meaning == '\'';

	cw_text_printf(text, "%s%s=", text->length ? ", " : "", argument->name);
	if (argument->absence)
		cw_text_add(text, "?");
	else
		cw_text_add(text, words.object || is_named || is_quoted ? meaning : cw_text_string(&words.value));
}

void cw_row_c_arguments(struct cw_row *row, struct cw_activations *activations, const struct cw_stack *stack,
			size_t index)
{
	CW_SCOPED(cw_locals_deinit) struct cw_locals arguments = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	bool is_any_known = false;

	cw_frame_arguments(activations, stack, index, &arguments);
	CW_EACH (argument, &arguments.list) {
		add_argument(row->page, argument, &text);
		is_any_known |= !argument->absence;
	}
	cw_row_text(row, CW_ROLE_DIM, is_any_known ? text.bytes : NULL);
	if (is_any_known)
		cw_row_hint(row, "%s", text.bytes);

	if (arguments.is_described)
		cw_row_link(row, "slots 0x%" PRIx64 " --native-frame %" PRIu64, activations->thread.addr,
			    arguments.frame_number);
}
