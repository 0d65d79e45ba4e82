/* Java classes, their loaders and their fields. Everything here lives as long as the runtime. */
#ifndef CW_VM_CLASSES_H
#define CW_VM_CLASSES_H

#include <pthread.h>

#include "vm/runtime.h"

enum cw_strength { CW_STRONG, CW_SOFT, CW_WEAK, CW_FINAL, CW_PHANTOM };

struct cw_loader {
	uint64_t addr;	  /* J9ClassLoader or ClassLoaderData */
	uint64_t object;  /* its java.lang.ClassLoader, or 0 */
	const char *role; /* "bootstrap", "platform", "app", or NULL for any other */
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

enum cw_java_field_flag {
	CW_FIELD_HIDDEN = 1 << 0,   /* the VM's own, not in the class file */
	CW_FIELD_HEADER = 1 << 1,   /* a class slot, mark word or lock word; hidden too */
	CW_FIELD_UNTRACED = 1 << 2, /* a reference that is the collector's bookkeeping and keeps nothing alive */
	CW_FIELD_REFERENT = 1 << 3, /* Reference.referent */
};

struct cw_java_field {
	const char *name, *signature; /* the signature as in a class file */
	const struct cw_class *declared_in;
	/* From the start of the object, header included. For a static, its address; 0 if it has no storage yet. */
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

/* Gathers one class's own fields. */
struct cw_layout_builder {
	CW_VECTOR(struct cw_java_field) fields, statics;
	struct cw_arena *arena; /* for names */
	struct cw_fault fault;
	bool drop_inherited_header; /* for a class that does not keep its superclass's CW_FIELD_HEADER fields */
};

struct cw_class_ops {
	/* Adds every loader and class, and links `super` and `component`. An array left nameless is named for it. */
	void (*load)(struct cw_runtime *runtime, struct cw_classes *classes);
	/* Adds what `class` itself declares or the VM adds to it. A class with no superclass adds the header. */
	void (*fields)(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder);
	/* The J9Class or Klass that a java.lang.Class object stands for; 0 if none. */
	uint64_t (*mirrored)(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault);
	/* Names in the VM's type data, for links. */
	const char *class_type, *description_type, *loader_type;
};

/* For `load`. Each returns a zeroed entry with its address and index set; cw_classes_add gives NULL for a repeat. */
struct cw_loader *cw_classes_add_loader(struct cw_classes *classes, uint64_t addr);
struct cw_class *cw_classes_add(struct cw_classes *classes, uint64_t addr, const struct cw_loader *loader);

/* Loaded on first use. Never NULL: with no JVM it is empty. */
const struct cw_classes *cw_classes(struct cw_runtime *runtime);
static inline const struct cw_class *cw_class_at(const struct cw_classes *classes, uint64_t addr)
{
	return cw_table_get(&classes->by_address, addr);
}
/* By exact type name. Of several, the bootstrap loader's, else the first. NULL if none is loaded. */
const struct cw_class *cw_class_named(struct cw_runtime *runtime, const char *name);
/* The class that a java.lang.Class object stands for, or NULL. */
const struct cw_class *cw_class_mirrored_by(struct cw_runtime *runtime, uint64_t class_object);
/* Whether `class` or one of its superclasses has this name. */
bool cw_class_extends(const struct cw_class *class, const char *name);

/* Computed on first use. Never NULL. */
const struct cw_layout *cw_class_layout(struct cw_runtime *runtime, const struct cw_class *class);
/* The field nearest to `class` with that name, or NULL. "a|b" tries each. */
const struct cw_java_field *cw_class_field(struct cw_runtime *runtime, const struct cw_class *class, const char *name);
const struct cw_java_field *cw_class_static(struct cw_runtime *runtime, const struct cw_class *class, const char *name);

/* "java/lang/String", "[I" or "[Ljava/lang/String;", as a VM names a class, to the form of Class.getTypeName. */
void cw_type_name_from_internal(struct cw_text *text, const char *internal);
/* The same for a field descriptor: "I" gives "int". Returns what follows it, for walking a method's signature. */
const char *cw_type_name_from_descriptor(struct cw_text *text, const char *descriptor);
/* The name without its package. */
const char *cw_short_class_name(const char *name);
/* In an array, by its descriptor letter. */
unsigned cw_primitive_size(char descriptor);
static inline bool cw_is_reference(char descriptor)
{
	return descriptor == 'L' || descriptor == '[';
}

#endif
