/* Java classes, their loaders and their fields. Everything here lives as long as the model. */
#ifndef CW_MODEL_CLASSES_H
#define CW_MODEL_CLASSES_H

#include <pthread.h>

#include "model/model.h"

enum cw_strength { CW_STRONG, CW_SOFT, CW_WEAK, CW_FINAL, CW_PHANTOM };

/* The loaders that the JDK makes, which are never unloaded. */
enum cw_loader_role { CW_LOADER_OTHER, CW_LOADER_BOOTSTRAP, CW_LOADER_PLATFORM, CW_LOADER_APP };
/* Static text: "bootstrap", "platform" or "app"; NULL for any other. */
const char *cw_loader_role_name(enum cw_loader_role role);

struct cw_loader {
	uint64_t addr;	 /* J9ClassLoader or ClassLoaderData */
	uint64_t object; /* its java.lang.ClassLoader, or 0 */
	enum cw_loader_role role;
	uint32_t index;
	bool is_dead;
};

enum cw_class_flag {
	CW_CLASS_ARRAY = 1 << 0,
	CW_CLASS_INTERFACE = 1 << 1,
	CW_CLASS_PRIMITIVE = 1 << 2,
	CW_CLASS_HIDDEN = 1 << 3,
	CW_CLASS_ANONYMOUS = 1 << 4, /* in the VM's sense: it can be unloaded apart from its loader */
	CW_CLASS_OBSOLETE = 1 << 5,  /* replaced by a redefinition, or being unloaded */
	CW_CLASS_FILLER = 1 << 6,    /* its instances only plug gaps in the heap */
	CW_CLASS_SHARED = 1 << 7,    /* from a CDS archive or a shared class cache */
	CW_CLASS_DORMANT = 1 << 8,   /* never loaded, though archived objects of it lie in the heap */
};

struct cw_class {
	uint64_t addr; /* J9Class or Klass */
	/* As Class.getTypeName gives it, as raw text. If `fault` is set it may be "<class 0x...>". */
	const char *name;
	uint32_t index; /* in cw_classes.list */
	unsigned flags;
	uint32_t modifiers; /* Java's access flags */
	const struct cw_class *super, *component;
	const struct cw_loader *loader; /* never NULL */
	const struct cw_loader *keeper; /* the loader in whose memory it lies, where that is another; else NULL */
	uint64_t class_object;
	uint64_t description;	   /* J9ROMClass or ConstantPool */
	uint64_t instance_size;	   /* header included; 0 for arrays */
	char element;		   /* for an array, the descriptor letter of its elements, with 'L' for any reference */
	enum cw_strength referent; /* how its instances hold `referent`; CW_STRONG unless it is a Reference */
	struct cw_fault fault;

	_Atomic(const struct cw_layout *) layout; /* through cw_class_layout() */
};

/* Among the `modifiers` of a class, field or method. */
enum { CW_STATIC = 0x8, CW_SYNCHRONIZED = 0x20, CW_NATIVE = 0x100, CW_ABSTRACT = 0x400 };

enum cw_java_field_flag {
	CW_FIELD_HIDDEN = 1 << 0,   /* the VM's own, not in the class file */
	CW_FIELD_HEADER = 1 << 1,   /* a class slot, mark word or lock word; hidden too */
	CW_FIELD_UNTRACED = 1 << 2, /* a reference that is the collector's bookkeeping and keeps nothing alive */
	CW_FIELD_REFERENT = 1 << 3, /* Reference.referent */
	CW_FIELD_CLASS = 1 << 4,    /* the part of the header that says which class the object has */
};

struct cw_java_field {
	const char *name, *signature; /* the signature as in a class file */
	const struct cw_class *declared_in;
	/* From the start of the object, header included. A static's is the source's own; 0 if it has no storage yet. */
	uint64_t offset;
	uint8_t size; /* of its storage, which may be wider than its type; a reference of 4 bytes is compressed */
	unsigned flags;
	uint32_t modifiers;
};

struct cw_layout {
	const struct cw_java_field *fields; /* of an instance: header, inherited and hidden ones too; by offset */
	size_t field_count;
	const struct cw_java_field *statics; /* its own, as declared */
	size_t static_count;
	struct cw_fault fault; /* set if either list is incomplete */
};

/* Its text lives in the arena of whoever read it. */
struct cw_method {
	uint64_t addr; /* J9Method or Method */
	const struct cw_class *class;
	const char *name, *signature;
	uint32_t modifiers;
	uint64_t code, code_size;			   /* its bytecode; size 0 if native or abstract */
	unsigned argument_slots, local_slots, stack_slots; /* `local_slots` includes the arguments */
};

/* "Zoo.main", in the arena. */
const char *cw_method_title(const struct cw_method *method, struct cw_arena *arena);

struct cw_classes {
	struct cw_class **list;
	size_t count, capacity;
	struct cw_loader **loaders;
	size_t loader_count, loader_capacity;
	struct cw_table by_address;
	struct cw_name_table by_name;
	pthread_mutex_t layout_lock;
	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* Loaded on first use. Never NULL: with no JVM it is empty, and what could not be read is in its `damage`. */
const struct cw_classes *cw_classes(struct cw_model *model);
/* By its `addr`; NULL if there is none. */
static inline const struct cw_class *cw_class_at(const struct cw_classes *classes, uint64_t addr)
{
	return cw_table_get(&classes->by_address, addr);
}
/* By exact type name. Of several, the bootstrap loader's, else the first. NULL if none is loaded. */
const struct cw_class *cw_class_named(struct cw_model *model, const char *name);
/* The class that a java.lang.Class object stands for, or NULL. */
const struct cw_class *cw_class_mirrored_by(struct cw_model *model, uint64_t class_object);
/* Whether `class` or one of its superclasses has this name. */
bool cw_class_extends(const struct cw_class *class, const char *name);

/* Computed on first use. Never NULL: what could not be read is its `fault`. */
const struct cw_layout *cw_class_layout(struct cw_model *model, const struct cw_class *class);
/* The field nearest to `class`, which may be NULL, with that name; or NULL. "a|b" tries each. */
const struct cw_java_field *cw_class_field(struct cw_model *model, const struct cw_class *class, const char *name);
/* The same among the statics. */
const struct cw_java_field *cw_class_static(struct cw_model *model, const struct cw_class *class, const char *name);

/* "java/lang/String", "[I" or "[Ljava/lang/String;", as a VM names a class, to the form of Class.getTypeName. */
void cw_type_name_from_internal(struct cw_text *text, const char *internal);
/* The same for a field descriptor: "I" gives "int". Returns what follows it, for walking a method's signature. */
const char *cw_type_name_from_descriptor(struct cw_text *text, const char *descriptor);
/* The name without its package: a part of `name`, and no copy. */
const char *cw_short_class_name(const char *name);
/* In an array, by its descriptor letter. */
unsigned cw_primitive_size(char descriptor);
static inline bool cw_is_reference(char descriptor)
{
	return descriptor == 'L' || descriptor == '[';
}

#endif
