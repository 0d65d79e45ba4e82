/* Labels and their words, each made once. */
#include <string.h>

#include "analyses/holders/namer.h"
#include "base/scope.h"

static const char *shared_text(struct cw_namer *namer, const char *text)
{
	const char *known = text ? cw_name_table_get(&namer->texts, text) : NULL;
	if (known || !text)
		return known;

	const char *copy = cw_arena_copy(&namer->arena, text);
	cw_name_table_put(&namer->texts, copy, copy);
	return copy;
}

static void put_into_words(struct cw_namer *namer, struct cw_label *label)
{
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_text_printf(&words, "%s%s%s", cw_or_empty(label->fields), label->fields && label->anchor ? ", under " : "",
		       cw_or_empty(label->anchor));
	label->name.on_any_thread = shared_text(namer, words.bytes);

	if (label->name.thread)
		cw_text_printf(&words, "%sthread \"%s\"", words.length ? " on " : "", label->name.thread->name);
	label->name.words = shared_text(namer, words.bytes);
}

struct cw_label *cw_label_for(struct cw_namer *namer, struct cw_label draft)
{
	draft.fields = shared_text(namer, draft.fields);
	draft.anchor = shared_text(namer, draft.anchor);
	CW_SCOPED_MEMORY char *key =
		cw_new_string("%d %d %p %p %p %s", draft.name.kind, draft.author, (const void *)draft.fields,
			      (const void *)draft.anchor, (const void *)draft.name.thread,
			      draft.name.class ? draft.name.class->name : "");
	struct cw_label *label = cw_name_table_get(&namer->labels_by_key, key);
	if (label)
		return label;

	draft.index = namer->labels.count;
	draft.next = (struct cw_table){0};
	label = cw_arena_clone(&namer->arena, &draft, 1, sizeof draft);
	put_into_words(namer, label);
	CW_PUSH(&namer->labels, label);
	cw_name_table_put(&namer->labels_by_key, cw_arena_copy(&namer->arena, key), label);
	return label;
}

struct cw_label *cw_plain_label(struct cw_namer *namer, enum cw_holder_kind kind, const char *words)
{
	return cw_label_for(namer, (struct cw_label){.name.kind = kind, .fields = words});
}

const struct cw_class_role *cw_role_of(struct cw_namer *namer, const struct cw_class *class)
{
	struct cw_class_role *role = &namer->roles[class->index];
	if (role->is_known)
		return role;

	*role = (struct cw_class_role){
		.is_known = true,
		.is_mirror = strcmp(class->name, "java.lang.Class") == 0,
		.is_loader = cw_class_extends(class, "java.lang.ClassLoader"),
		.is_thread = cw_class_extends(class, "java.lang.Thread"),
		.is_thread_local_entry = strcmp(class->name, "java.lang.ThreadLocal$ThreadLocalMap$Entry") == 0,
		.is_finalizer = strcmp(class->name, "java.lang.ref.Finalizer") == 0,
		.only_contains = class->element || cw_only_contains(namer->model, class),
		.author = cw_author_of(class->name, namer->main_class),
	};
	return role;
}
