#include "model/subtypes.h"

#include "base/scope.h"
#include "model/source.h"

/* For dumps that record no interfaces: the classes of the JDK that bring each of the commonest into a family. */
static const struct family {
	const char *interfaces, *classes[8];
} families[] = {
	{" java.util.Map ",
	 {"java.util.AbstractMap", "java.util.Hashtable", "java.util.ImmutableCollections$AbstractImmutableMap",
	  "java.util.Collections$UnmodifiableMap", "java.util.Collections$SynchronizedMap",
	  "java.util.Collections$CheckedMap", "java.util.jar.Attributes"}},
	{" java.util.concurrent.ConcurrentMap ",
	 {"java.util.concurrent.ConcurrentHashMap", "java.util.concurrent.ConcurrentSkipListMap"}},
	{" java.util.Collection java.lang.Iterable ",
	 {"java.util.AbstractCollection", "java.util.Collections$UnmodifiableCollection",
	  "java.util.Collections$SynchronizedCollection", "java.util.Collections$CheckedCollection",
	  "java.util.concurrent.CopyOnWriteArrayList", "java.util.concurrent.ConcurrentHashMap$CollectionView"}},
	{" java.util.List ",
	 {"java.util.AbstractList", "java.util.ImmutableCollections$AbstractImmutableList",
	  "java.util.Collections$UnmodifiableList", "java.util.Collections$SynchronizedList",
	  "java.util.Collections$CheckedList", "java.util.concurrent.CopyOnWriteArrayList"}},
	{" java.util.Set ",
	 {"java.util.AbstractSet", "java.util.ImmutableCollections$AbstractImmutableSet",
	  "java.util.Collections$UnmodifiableSet", "java.util.Collections$SynchronizedSet",
	  "java.util.Collections$CheckedSet", "java.util.concurrent.ConcurrentHashMap$KeySetView",
	  "java.util.concurrent.ConcurrentHashMap$EntrySetView"}},
	{" java.util.Queue ",
	 {"java.util.AbstractQueue", "java.util.ArrayDeque", "java.util.LinkedList",
	  "java.util.concurrent.ConcurrentLinkedDeque"}},
	{" java.lang.CharSequence ", {"java.lang.String", "java.lang.AbstractStringBuilder", "java.nio.CharBuffer"}},
};

/* That one class is a direct subtype of another, by their indexes. */
struct link {
	uint64_t above, below;
};
typedef CW_VECTOR(struct link) link_list;

static void add_link(link_list *links, const struct cw_class *above, const struct cw_class *below)
{
	if (above && below)
		CW_PUSH(links, (struct link){.above = above->index, .below = below->index});
}

static void link_interfaces(struct cw_model *model, link_list *links, struct cw_damage_log *damage)
{
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED_MEMORY cw_addresses found = {0};

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		found.count = 0;
		if (class->flags & CW_CLASS_ARRAY) {
			add_link(links, cw_class_named(model, "java.lang.Cloneable"), class);
			add_link(links, cw_class_named(model, "java.io.Serializable"), class);
		} else if (!(class->flags & CW_CLASS_PRIMITIVE)) {
			model->source->classes.interfaces(model, class, &found, damage);
		}

		CW_EACH (addr, &found) {
			const struct cw_class *interface = cw_class_at(classes, *addr);
			add_link(links, interface, class);
			if (!interface && !(class->flags & (CW_CLASS_DORMANT | CW_CLASS_OBSOLETE)))
				cw_damage_note(damage, "interfaces",
					       &(struct cw_fault){CW_FAULT_CORRUPT, *addr, "no known class"});
		}
	}
}

/* Returns whether the interface is one of the families'. */
static bool link_family(struct cw_model *model, const struct cw_class *interface, link_list *links)
{
	CW_SCOPED_MEMORY char *word = cw_new_string(" %s ", interface->name);
	for (const struct family *family = families; family < families + CW_COUNT(families); family++) {
		if (!strstr(family->interfaces, word))
			continue;
		for (const char *const *name = family->classes; *name; name++)
			add_link(links, interface, cw_class_named(model, *name));
		return true;
	}
	return false;
}

/* Where the dump does not say which classes are interfaces, one shows by having no part in any object. */
static bool may_be_interface(struct cw_model *model, const struct cw_class *class)
{
	const struct cw_classes *classes = cw_classes(model);
	if (class->flags & CW_CLASS_ARRAY || (class->super && class->super->super))
		return false;
	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->super == class)
			return false;

	const struct cw_layout *layout = cw_class_layout(model, class);
	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].declared_in == class && !(layout->fields[i].flags & CW_FIELD_HIDDEN))
			return false;

	const struct cw_inventory *inventory = cw_inventory(model, NULL, NULL);
	return !inventory || !inventory->by_class[class->index].count;
}

static void link_implementers(struct cw_model *model, const bool *is_chosen, link_list *links,
			      struct cw_subtype_doubts *doubts)
{
	const struct cw_classes *classes = cw_classes(model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *base = classes->list[i];
		if (!is_chosen[i])
			continue;

		if (model->source->classes.interfaces) {
			if (!(base->flags & CW_CLASS_INTERFACE))
				continue;
			link_interfaces(model, links, &doubts->damage);
			return;
		}

		if (link_family(model, base, links))
			doubts->unrecorded =
				"a heap dump does not say which classes implement an interface: these are the "
				"JDK's usual ones and their subclasses, and others may be missing";
		else if (may_be_interface(model, base))
			doubts->unrecorded = "this may be an interface, and a heap dump does not say which classes "
					     "implement one: name those, or their superclass";
	}
}

void cw_choose_subtypes(struct cw_model *model, bool *is_chosen, struct cw_subtype_doubts *doubts)
{
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED_MEMORY link_list links = {0};
	CW_SCOPED_MEMORY cw_addresses waiting = {0};
	for (size_t i = 0; i < classes->count; i++) {
		add_link(&links, classes->list[i]->super, classes->list[i]);
		if (is_chosen[i])
			CW_PUSH(&waiting, i);
	}
	link_implementers(model, is_chosen, &links, doubts);
	CW_SORT_BY_FIRST(&links);

	while (waiting.count) {
		uint64_t above = waiting.items[--waiting.count];
		size_t end = CW_FIRST_ABOVE(links.items, links.count, above, above);
		for (; end && links.items[end - 1].above == above; end--) {
			uint64_t below = links.items[end - 1].below;
			if (!is_chosen[below])
				CW_PUSH(&waiting, below);
			is_chosen[below] = true;
		}
	}
}
