/* The model's classes and loaders, from the class records and from the kinds of object that the survey met. */
#include <inttypes.h>

#include "base/limits.h"
#include "heapfile/phd/contents.h"

/* A record's first reference is to its loader, and for an anonymous class the second is to its host's. */
enum { LOADER_REFERENCES = 2 };

struct loading {
	struct cw_heap_file *file;
	struct cw_phd *phd;
	const struct cw_phd_survey *survey;
	struct cw_classes *classes;

	struct recorded {
		uint64_t super, leading[LOADER_REFERENCES];
	} * recorded; /* by the index of each class that has a record; those come first */
	size_t recorded_count;

	struct cw_loader *bootstrap;
	struct cw_table loader_classes; /* from the object of what may be a loader to its class */
	struct cw_table loaders;	/* by object */
	struct cw_arena arena;
};

static char element_of(const char *internal_name)
{
	if (internal_name[0] != '[')
		return '\0';
	return internal_name[1] && strchr(CW_PHD_DESCRIPTORS, internal_name[1]) ? internal_name[1] : 'L';
}

/* The name of an anonymous or hidden class ends with a slash and an address, which Java shows as it is. */
static const char *name_of(struct loading *loading, const char *internal, unsigned *flags)
{
	struct cw_text text = {0};
	cw_type_name_from_internal(&text, internal);
	char *name = cw_arena_copy(&loading->classes->arena, cw_text_string(&text));
	cw_text_deinit(&text);

	char *last = strrchr(name, '.');
	if (last && last[1] == '0') {
		*last = '/';
		*flags |= internal[0] == '[' ? 0 : CW_CLASS_HIDDEN;
	}
	return name;
}

static bool is_primitive_name(const char *name)
{
	static const char *const names[] = {"boolean", "byte",	"char",	  "short", "int",
					    "long",    "float", "double", "void"};
	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static void add_recorded(struct loading *loading, const struct cw_phd_class_place *place)
{
	const struct cw_phd_bytes *bytes = &loading->phd->bytes;
	struct cw_phd_record record;
	if (!cw_phd_parse(bytes, place->at, &record, NULL) || record.shape != CW_PHD_IS_CLASS)
		return;
	struct cw_class *class = cw_classes_add(loading->classes, place->addr, loading->bootstrap);
	if (!class)
		return;

	const char *internal = cw_arena_copy_bytes(&loading->arena, bytes->start + record.name_at, record.length);
	class->name = name_of(loading, internal, &class->flags);
	class->element = element_of(internal);

	class->class_object = place->addr;
	if (class->element)
		class->flags |= CW_CLASS_ARRAY;
	else if (!record.class && is_primitive_name(class->name))
		class->flags |= CW_CLASS_PRIMITIVE;
	else
		class->instance_size = record.size;

	struct recorded *recorded = &loading->recorded[loading->recorded_count++];
	recorded->super = record.class;
	for (uint32_t i = 0; i < CW_MIN(record.reference_count, LOADER_REFERENCES); i++)
		recorded->leading[i] = cw_phd_reference(bytes, &record, place->addr, i);
}

/* Even before the model has cut any loop of superclasses. */
static bool extends(const struct cw_class *class, const char *name)
{
	for (unsigned depth = 0; class && depth < CW_LIMIT_CLASS_DEPTH; class = class->super, depth++)
		if (class->name && strcmp(class->name, name) == 0)
			return true;
	return false;
}

static bool has_any_in(const cw_addresses *sorted, uint64_t above, uint64_t up_to)
{
	size_t first = cw_first_above(sorted->items, sorted->count, sizeof(uint64_t), 0, above);
	return first < sorted->count && sorted->items[first] <= up_to;
}

static void find_loaders_at(struct loading *loading, const struct cw_phd_mark *mark, const cw_addresses *wanted)
{
	struct cw_phd_cursor cursor = mark->cursor;
	struct cw_phd_record record;
	for (uint32_t left = mark->count; left && cw_phd_step(&loading->phd->bytes, &cursor, &record); left--) {
		if (record.shape != CW_PHD_IS_INSTANCE || !has_any_in(wanted, cursor.addr - 1, cursor.addr))
			continue;
		const struct cw_class *class = cw_class_at(loading->classes, record.class);
		if (extends(class, "java.lang.ClassLoader"))
			cw_table_put(&loading->loader_classes, cursor.addr, class);
	}
}

/* Java 6 gives no loader for some classes, so the class of each must be seen. There is no index yet, but the marks. */
static void find_loaders(struct loading *loading)
{
	cw_addresses wanted = {0};
	for (size_t i = 0; i < loading->recorded_count; i++)
		for (size_t j = 0; j < LOADER_REFERENCES; j++)
			CW_PUSH(&wanted, loading->recorded[i].leading[j]);
	CW_SORT_BY_FIRST(&wanted);

	const struct cw_phd_mark *end = loading->survey->marks.items + loading->survey->marks.count;
	CW_EACH (mark, &loading->survey->marks) {
		bool has_known_range = mark + 1 < end && !mark->goes_back && mark->cursor.addr < mark[1].cursor.addr;
		if (!has_known_range || has_any_in(&wanted, mark->cursor.addr, mark[1].cursor.addr))
			find_loaders_at(loading, mark, &wanted);
	}
	CW_VECTOR_DEINIT(&wanted);
}

static enum cw_loader_role role_of(const struct cw_class *loader_class)
{
	static const struct {
		const char *name;
		enum cw_loader_role role;
	} roles[] = {{"com.ibm.oti.vm.BootstrapClassLoader", CW_LOADER_BOOTSTRAP},
		     {"jdk.internal.loader.ClassLoaders$BootClassLoader", CW_LOADER_BOOTSTRAP},
		     {"sun.misc.Launcher$ExtClassLoader", CW_LOADER_PLATFORM},
		     {"jdk.internal.loader.ClassLoaders$PlatformClassLoader", CW_LOADER_PLATFORM},
		     {"sun.misc.Launcher$AppClassLoader", CW_LOADER_APP},
		     {"jdk.internal.loader.ClassLoaders$AppClassLoader", CW_LOADER_APP}};
	for (size_t i = 0; i < CW_COUNT(roles); i++)
		if (strcmp(loader_class->name, roles[i].name) == 0)
			return roles[i].role;
	return CW_LOADER_OTHER;
}

static const struct cw_loader *loader_for(struct loading *loading, uint64_t object)
{
	const struct cw_class *class = cw_table_get(&loading->loader_classes, object);
	struct cw_loader *loader = class ? cw_table_get(&loading->loaders, object) : loading->bootstrap;
	if (loader)
		return loader;

	enum cw_loader_role role = role_of(class);
	loader = role == CW_LOADER_BOOTSTRAP ? loading->bootstrap : cw_classes_add_loader(loading->classes, object);
	loader->addr = loader->object = object;
	loader->role = role;
	cw_table_put(&loading->loaders, object, loader);
	return loader;
}

/* The VM keeps all anonymous classes in one loader of its own (J9JavaVM.anonClassLoader). */
static void set_loader(struct loading *loading, struct cw_class *class)
{
	const uint64_t *leading = loading->recorded[class->index].leading;
	const struct cw_class *first = cw_table_get(&loading->loader_classes, leading[0]);
	bool is_anonymous = first && strcmp(first->name, "java.lang.InternalAnonymousClassLoader") == 0;
	if (is_anonymous)
		class->flags |= CW_CLASS_ANONYMOUS;
	class->loader = loader_for(loading, leading[is_anonymous]);
}

static enum cw_strength strength_of(const struct cw_class *class)
{
	if (extends(class, "java.lang.ref.SoftReference"))
		return CW_SOFT;
	if (extends(class, "java.lang.ref.WeakReference"))
		return CW_WEAK;
	return extends(class, "java.lang.ref.PhantomReference") ? CW_PHANTOM : CW_STRONG;
}

/* Of several arrays with one name, each goes with the class that has its loader. Java 6 gives arrays none. */
static void link_arrays(struct loading *loading)
{
	struct cw_classes *classes = loading->classes;
	struct cw_name_table arrays = {0};
	for (size_t i = 0; i < classes->count; i++) {
		struct cw_class *array = classes->list[i];
		uint64_t loader = loading->recorded[i].leading[0] ? array->loader->index + 1 : 0;
		if (array->element)
			cw_name_table_put(&arrays,
					  cw_arena_format(&loading->arena, "%" PRIu64 " %s", loader, array->name),
					  array);
		if (array->element && array->element != 'L') {
			uint64_t type = strchr(CW_PHD_DESCRIPTORS, array->element) - CW_PHD_DESCRIPTORS;
			cw_table_put(&loading->phd->class_by_key, cw_phd_key(CW_PHD_IS_PRIMITIVE_ARRAY, type), array);
		}
	}

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		struct cw_class *array = cw_name_table_get(
			&arrays, cw_arena_format(&loading->arena, "%u %s[]", class->loader->index + 1, class->name));
		if (!array)
			array = cw_name_table_get(&arrays, cw_arena_format(&loading->arena, "0 %s[]", class->name));
		if (!array || array->component)
			continue;

		array->component = class;
		array->loader = class->loader;
		array->flags |= class->flags & CW_CLASS_ANONYMOUS;
		if (array->element == 'L')
			cw_table_put(&loading->phd->class_by_key, cw_phd_key(CW_PHD_IS_OBJECT_ARRAY, class->addr),
				     array);
	}
	cw_name_table_deinit(&arrays);
}

static void load_recorded(struct loading *loading)
{
	struct cw_classes *classes = loading->classes;
	loading->recorded = cw_arena_alloc(&loading->arena, loading->survey->classes.count, sizeof *loading->recorded);
	CW_EACH (place, &loading->survey->classes)
		add_recorded(loading, place);
	for (size_t i = 0; i < classes->count; i++)
		classes->list[i]->super = cw_class_at(classes, loading->recorded[i].super);

	find_loaders(loading);
	for (size_t i = 0; i < classes->count; i++) {
		struct cw_class *class = classes->list[i];
		set_loader(loading, class);
		class->referent = strength_of(class);
		if (!class->element)
			cw_table_put(&loading->phd->class_by_key, cw_phd_key(CW_PHD_IS_INSTANCE, class->addr), class);
		if (!loading->phd->class_class && strcmp(class->name, "java.lang.Class") == 0 && !class->element)
			loading->phd->class_class = class;
	}
	link_arrays(loading);
}

/* The classes are the last records, so a file that is cut off has objects and no classes. They go by their keys. */
static struct cw_class *make_up_class(struct loading *loading, uint64_t key)
{
	enum { ANY_OTHER_ADDRESS = CW_PHD_ALIGNMENT / 2 };
	uint64_t addr = cw_class_at(loading->classes, key) ? key | ANY_OTHER_ADDRESS : key;
	struct cw_class *class = cw_classes_add(loading->classes, addr, loading->bootstrap);
	cw_table_put(&loading->phd->class_by_key, key, class);
	return class;
}

static void make_up_array(struct loading *loading, const struct cw_phd_kind *kind)
{
	struct cw_class *array = make_up_class(loading, kind->key);
	array->flags = CW_CLASS_ARRAY;
	if (kind->key % CW_PHD_ALIGNMENT == CW_PHD_IS_PRIMITIVE_ARRAY) {
		array->element = CW_PHD_DESCRIPTORS[kind->key / CW_PHD_ALIGNMENT];
		array->name = name_of(loading, (char[]){'[', array->element, '\0'}, &array->flags);
		return;
	}

	uint64_t component = kind->key - CW_PHD_IS_OBJECT_ARRAY;
	array->element = 'L';
	array->component = cw_class_at(loading->classes, component);
	if (array->component)
		array->loader = array->component->loader;
	else
		array->name = cw_arena_format(&loading->classes->arena, "<class 0x%" PRIx64 ">[]", component);
}

static void make_up_missing(struct loading *loading)
{
	enum { LARGEST_INSTANCE = 1 << 19 };
	const struct cw_object_layout *layout = &loading->survey->outcome.layout;
	struct cw_fault fault = {0};
	CW_EACH (kind, &loading->survey->kinds) {
		if (cw_table_get(&loading->phd->class_by_key, kind->key))
			continue;
		if (kind->key % CW_PHD_ALIGNMENT != CW_PHD_IS_INSTANCE) {
			make_up_array(loading, kind);
			continue;
		}

		bool has_gap = kind->least_gap < LARGEST_INSTANCE / CW_PHD_UNIT;
		uint64_t size = cw_phd_padded_size(layout, has_gap ? kind->least_gap * CW_PHD_UNIT : 0);
		make_up_class(loading, kind->key)->instance_size = size;
		cw_fail(&fault, CW_FAULT_CORRUPT, kind->key,
			"a class with no record; such classes go by their addresses, and their sizes are guesses");
	}
	cw_damage_note(&loading->classes->damage, "class list", &fault);

	if (loading->phd->class_class)
		return;
	struct cw_class *class = make_up_class(loading, CW_PHD_IS_CLASS);
	class->name = "java.lang.Class";
	class->instance_size = cw_phd_padded_size(layout, 0);
	loading->phd->class_class = class;
}

static void tally_instances(struct loading *loading, const struct cw_class *counted, uint64_t count)
{
	struct cw_phd *phd = loading->phd;
	uint64_t size = counted->instance_size;
	cw_tally_add(&phd->by_class[counted->index], (struct cw_tally){count, count * size});
	phd->padding += count * (cw_phd_padded_size(&loading->survey->outcome.layout, size) - size);
}

static void tally(struct loading *loading)
{
	struct cw_phd *phd = loading->phd;
	struct cw_classes *classes = loading->classes;
	for (size_t i = 0; i < classes->count && loading->file->chosen_layout.header; i++) {
		struct cw_class *class = classes->list[i];
		if (class->instance_size)
			class->instance_size = cw_phd_padded_size(&loading->file->chosen_layout, class->instance_size);
	}

	phd->by_class = cw_arena_alloc(&classes->arena, classes->count, sizeof *phd->by_class);
	tally_instances(loading, phd->class_class, loading->survey->classes.count);
	CW_EACH (kind, &loading->survey->kinds) {
		const struct cw_class *class = cw_table_get(&phd->class_by_key, kind->key);
		if (class->element)
			cw_tally_add(&phd->by_class[class->index], (struct cw_tally){kind->count, kind->array_bytes});
		else
			tally_instances(loading, class, kind->count);
	}
}

void cw_phd_load_classes(struct cw_model *model, struct cw_classes *classes)
{
	struct loading loading = {.file = model->state,
				  .phd = cw_phd_of(model),
				  .survey = cw_phd_survey(model, NULL, NULL),
				  .classes = classes,
				  .bootstrap = cw_classes_add_loader(classes, 0)};
	loading.bootstrap->role = CW_LOADER_BOOTSTRAP;
	if (!loading.survey) {
		cw_damage_note(&classes->damage, "class list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "the file could not be read through"});
		return;
	}

	cw_phd_note_damage(loading.phd, &classes->damage);
	load_recorded(&loading);
	make_up_missing(&loading);
	tally(&loading);

	cw_table_deinit(&loading.loader_classes);
	cw_table_deinit(&loading.loaders);
	cw_arena_deinit(&loading.arena);
}
