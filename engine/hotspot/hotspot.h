/* HotSpot behind the runtime interface: what its files share. */
#ifndef CW_HOTSPOT_HOTSPOT_H
#define CW_HOTSPOT_HOTSPOT_H

#include "base/scope.h"
#include "native/modules.h"
#include "pointers/list.h"
#include "vm/heap_ops.h"
#include "vm/objects.h"

enum cw_hs_collector {
	CW_HS_SERIAL,
	CW_HS_PARALLEL,
	CW_HS_CMS,
	CW_HS_G1,
	CW_HS_SHENANDOAH,
	CW_HS_Z,
	CW_HS_OLD_Z, /* with a single generation */
	CW_HS_EPSILON,
};

/* The low bits of a mark word (oops/markWord.hpp). */
enum { CW_HS_LOCKED, CW_HS_UNLOCKED, CW_HS_HAS_MONITOR, CW_HS_FORWARDED, CW_HS_LOCK_BITS = 3 };
/* ZGC's tables have an entry for each granule of the heap. */
enum { CW_HS_GRANULE_SHIFT = 21 };

/* Whether the VM had stopped the program to collect. ZGC's pauses move nothing, and do not count. */
enum cw_hs_pause {
	CW_HS_NO_PAUSE,
	CW_HS_YOUNG_PAUSE, /* any that may copy objects, but slides none */
	CW_HS_FULL_PAUSE,
	CW_HS_UNKNOWN_PAUSE,
};

struct cw_hs_flag {
	const char *name;
	uint64_t entry; /* its JVMFlag */
	uint64_t addr;	/* of its value */
};

/* What was learnt of the VM when it was found. Nothing here changes afterwards. */
struct cw_hs {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	struct cw_types *types;
	struct cw_module *library;     /* libjvm.so */
	unsigned word;		       /* its size in bytes */
	const struct cw_hs_port *port; /* what depends on the processor: ports/port.h */

	enum cw_hs_collector collector;
	struct cw_ptr heap; /* typed as that collector's */
	enum cw_hs_pause pause;
	bool may_have_copies; /* so that a mark may name the place that its object has moved to */
	struct {
		uint64_t low, high;
	} cms_space; /* set only if there may be copies */

	unsigned klass_in_mark;			   /* the shift to it under compact headers; else 0 */
	unsigned header_size;			   /* of an object */
	unsigned stream_bias;			   /* of each byte of an UNSIGNED5 number */
	uint64_t symbol_length_at, symbol_body_at; /* offsets in a Symbol */
	uint64_t pool_size;			   /* of a ConstantPool, without its entries */

	CW_VECTOR(struct cw_hs_flag) flags;
	struct cw_name_table flags_by_name;

	struct cw_hs_z {
		uint64_t base, offset_mask, good_mask;
		uint64_t forwardings[2]; /* of the young and the old generation: a ZForwarding for each granule */
		uint64_t granules;	 /* how many those tables cover */
		struct cw_member start, shift, length; /* of a ZForwarding */
		uint64_t entries_at, users_at;
		struct {
			uint64_t page_table, small_alignment;
			struct cw_member type, range, forwarding; /* of a ZPage */
		} early;					  /* JDK 11 keeps the tables in its pages instead */
		struct cw_fault fault;				  /* why those tables cannot be read */
	} z;

	struct cw_dump *donor; /* the core of --types, or the image of the library that lays out an archive */
	struct cw_arena arena;
};

cw_attach_vm cw_hotspot_attach;
/* A CDS archive file, as opposed to a core. */
bool cw_hotspot_is_archive(const char *path);

extern const struct cw_class_ops cw_hs_class_ops;
extern const struct cw_heap_ops cw_hs_heap_ops;
extern const struct cw_anatomy_ops cw_hs_anatomy_ops;
extern const struct cw_thread_ops cw_hs_thread_ops;
extern const struct cw_root_ops cw_hs_root_ops;
extern const struct cw_memory_ops cw_hs_memory_ops;

/* structs.c: reads the vmStructs tables of `library`. `shift` moves its statics to where this dump has them. */
bool cw_hs_load_structs(struct cw_types *types, struct cw_module *library, uint64_t shift, struct cw_damage_log *damage,
			struct cw_fault *fault);

/* flags.c. A flag that this VM lacks is 0, and no fault. */
void cw_hs_load_flags(struct cw_hs *hs, struct cw_fault *fault);
uint64_t cw_hs_flag(const struct cw_hs *hs, const char *name, unsigned size, struct cw_fault *fault);
void cw_hs_list_flags(const struct cw_hs *hs, struct cw_facts *facts);

/* facts.c */
bool cw_hs_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error);
/* A performance counter. The VM may keep none, and a core may leave their file out. */
uint64_t cw_hs_counter(const struct cw_hs *hs, const char *name, struct cw_fault *fault);

/* heap/references.c: fills in the encoding, with what follows colours and forwarding. */
void cw_hs_learn_encoding(struct cw_hs *hs, struct cw_fault *fault);
/* From the header alone, before any class is known. */
uint64_t cw_hs_klass_of(const struct cw_hs *hs, uint64_t object, struct cw_fault *fault);
bool cw_hs_is_forwarded(const struct cw_hs *hs, uint64_t object, uint64_t mark);
/* The finished copy that a forwarded object has, or 0. */
uint64_t cw_hs_copy_of(const struct cw_hs *hs, uint64_t object, uint64_t mark);

/* values.c */
static inline struct cw_ptr cw_hs_ptr(const struct cw_hs *hs, const char *type, uint64_t addr)
{
	return cw_ptr_make(hs->types, type, addr);
}
uint64_t cw_hs_static(const struct cw_hs *hs, const char *type, const char *member, struct cw_fault *fault);
/* For a list with a link that is not exported: false, and corrupt, if the walk has been at `node` before. */
bool cw_hs_is_new_node(struct cw_table *seen, uint64_t node, struct cw_fault *fault);

/* The object that a member holds, be it an oop (the VM's word for a reference) or a handle to one. */
uint64_t cw_hs_oop(const struct cw_hs *hs, struct cw_ptr member, struct cw_fault *fault);
/* Where that oop lies; 0 for an empty handle. */
uint64_t cw_hs_oop_slot(struct cw_ptr member, struct cw_fault *fault);
/* The object in a slot outside the heap, which is never compressed. A slot of 0 gives 0. */
uint64_t cw_hs_oop_at(const struct cw_hs *hs, uint64_t slot, struct cw_fault *fault);

/* The text of a Symbol, and of a constant pool's entry. In the arena; NULL on a fault. */
char *cw_hs_symbol(const struct cw_hs *hs, uint64_t symbol, struct cw_arena *arena, struct cw_fault *fault);
char *cw_hs_pool_text(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_arena *arena,
		      struct cw_fault *fault);

/* The elements of an Array<T> in metaspace; empty for a null one. */
struct cw_cursor cw_hs_array(const struct cw_hs *hs, uint64_t array, unsigned element_size, struct cw_fault *fault);
/* The next number of a compressed stream, such as a table of fields or lines. */
uint32_t cw_hs_stream_number(const struct cw_hs *hs, struct cw_cursor *cursor);
int32_t cw_hs_stream_signed(const struct cw_hs *hs, struct cw_cursor *cursor);

/*
 * releases.c: for names that only some releases have. Which layout to read is decided by the name, but where it is
 * absent only the release can tell an old VM from a renaming, which must not pass in silence.
 */
struct cw_hs_releases {
	unsigned first, last;
};
enum { CW_HS_NEWEST = UINT16_MAX };
#define CW_HS_FROM(first) ((struct cw_hs_releases){first, CW_HS_NEWEST})
#define CW_HS_UP_TO(last) ((struct cw_hs_releases){8, last})

/* 8, 11 and so on; 0 on a fault. */
unsigned cw_hs_release(const struct cw_hs *hs, struct cw_fault *fault);
bool cw_hs_is_release(const struct cw_hs *hs, struct cw_hs_releases releases);
/* True if the member is there, or if these releases are known to have it: reading it then faults, by its name. */
bool cw_hs_should_have(const struct cw_hs *hs, const char *type, const char *member, struct cw_hs_releases releases);
/* A constant that these releases are known to have. Where another lacks it, it is `otherwise`. */
uint64_t cw_hs_constant_or(const struct cw_hs *hs, const char *name, struct cw_hs_releases releases, uint64_t otherwise,
			   struct cw_fault *fault);

/* classes.c: faults if the type data lacks a name without which no class would be known for what it is. */
void cw_hs_check_class_names(const struct cw_hs *hs, struct cw_fault *fault);
/* False for JDK 8, which exports no such lists. */
bool cw_hs_lists_classes_by_loader(const struct cw_hs *hs);

/* fields.c: a field as its class records it, and the bytes of that record. */
struct cw_hs_field {
	struct cw_java_field field;
	uint64_t low, high;
	uint16_t value_index, generic_index; /* in the pool, of its constant value and generic signature; or 0 */
};

/* Whether those records are a stream of compressed numbers, or rows of 16-bit ones. */
bool cw_hs_has_field_streams(const struct cw_hs *hs);
/* Visits the fields that a class declares, and those that the VM adds. Their text is in the arena. */
void cw_hs_each_field(const struct cw_hs *hs, const struct cw_class *class, struct cw_arena *arena,
		      void (*visit)(void *context, const struct cw_hs_field *field), void *context,
		      struct cw_fault *fault);
void cw_hs_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder);

/* threads/threads.c: appends the address of each JavaThread. */
void cw_hs_list_threads(const struct cw_hs *hs, cw_addresses *threads, struct cw_damage_log *damage);

#endif
