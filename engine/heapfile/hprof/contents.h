/*
 * What one pass over an HPROF file finds, in the steps that find it: the outline of its top-level records, the survey
 * of its heap, and from those two the classes, their sizes and the threads. None of it grows with the objects.
 */
#ifndef CW_HEAPFILE_HPROF_CONTENTS_H
#define CW_HEAPFILE_HPROF_CONTENTS_H

#include "heapfile/hprof/records.h"
#include "heapfile/index.h"

/* The `state` of the heap file. */
struct cw_hprof {
	struct cw_hprof_bytes bytes;
	uint64_t first_record;
	uint64_t time; /* in milliseconds since 1970 */
	char version[8];

	/* Set by cw_hprof_contents, for those that have the index and so need not ask. */
	const struct cw_hprof_contents *contents;
	const struct cw_class *const *model_classes;
};

struct cw_hprof_loaded_class {
	uint64_t serial, id, name;
};

struct cw_hprof_class {
	/* Its name. */
	uint64_t id;
	const char *name; /* as the model has it; NULL if its string is lost */
	char element;	  /* for an array, as in cw_class */
	bool is_stack_chunk;

	/* The survey. */
	uint64_t entry_at; /* 0 if the heap has no entry for it, and `entry` is then zero too */
	struct cw_hprof_class_entry entry;
	const struct cw_hprof_class *super;
	uint64_t data_size; /* of an instance's entry: its own fields, and then each superclass's */
	struct cw_fault fault;

	/* The sizes, as they were in the VM. */
	unsigned element_size;
	uint64_t instance_size;
	uint64_t class_object_size;
};

struct cw_hprof_segment {
	uint64_t start, end; /* of its entries */
	bool starts_lost;    /* it is what lay between two sound records, and may hold entries anywhere */
	bool is_cut;
};

/* Objects' sizes are told by their neighbours. A gap is the least that was seen to the next address; 0 if none was. */
struct cw_hprof_tally {
	uint64_t count;
	uint64_t first; /* the lowest id */
	uint32_t gap;
	uint32_t lengths; /* for an array class, 1 more than the index of its cw_hprof_lengths; 0 until it has one */
};

/* An array's padding depends only on the remainder of its length, so these give the bytes for any layout. */
struct cw_hprof_lengths {
	uint64_t sum, empty;
	uint64_t counts[CW_WIDEST_ALIGNMENT]; /* by that remainder */
	uint32_t gaps[CW_WIDEST_ALIGNMENT];   /* by length, for the short */
};

/* A run of sound entries. */
struct cw_hprof_stretch {
	uint64_t start, end;
	uint64_t count; /* of its instances and arrays */
};

enum cw_hprof_flaw_kind { CW_HPROF_NO_ENTRY, CW_HPROF_NO_CLASS };

struct cw_hprof_flaw {
	uint64_t start, size;
	uint64_t kind;
};

/* It holds no pointers but its vectors', so that it can be kept in the cache. */
struct cw_hprof_survey {
	struct cw_hprof_survey_totals {
		uint64_t id_bits; /* of all objects together */
		uint64_t flaws, flawed_bytes;
	} totals;
	bool lacks_memory;			  /* so some `notable` entries are left out */
	CW_VECTOR(struct cw_hprof_tally) tallies; /* by class */
	CW_VECTOR(struct cw_hprof_lengths) lengths;
	CW_VECTOR(struct cw_hprof_stretch) stretches;
	cw_addresses notable; /* the offsets of the entries for roots, classes and stack chunks */
	CW_VECTOR(struct cw_hprof_flaw) flaws;
};

/* A root that a thread's frame holds. */
struct cw_hprof_local {
	uint64_t frame; /* the thread's serial number, and then the depth, in 32 bits each */
	uint64_t at;	/* of its entry */
};

struct cw_hprof_thread {
	uint64_t addr, object;
	uint32_t serial;
	uint64_t frames_at; /* the ids of its frames */
	uint32_t frame_count;
	bool has_trace;
};

enum cw_hprof_basis { CW_HPROF_BY_GAPS, CW_HPROF_BY_USER, CW_HPROF_BY_GUESS };

struct cw_hprof_contents {
	struct cw_heap_file *file;
	struct cw_hprof_bytes bytes;

	/* The outline. The first three tables give the offset of a record's body, by cw_hprof_key of its id. */
	struct cw_table strings, frames, traces;
	CW_VECTOR(struct cw_hprof_loaded_class) loaded;
	CW_VECTOR(struct cw_hprof_segment) segments;
	cw_addresses landmarks; /* the offsets of some top-level records, from which the others are soon found */
	unsigned later_heaps;	/* how many more dumps follow the one that is read */
	struct cw_kept_index kept_outline;

	CW_VECTOR(struct cw_hprof_class) classes; /* in the order of the model's */
	struct cw_table class_by_id, class_by_serial;
	struct cw_hprof_class *primitive_arrays[CW_HPROF_TYPE_COUNT], *class_class;

	struct cw_hprof_survey survey;

	struct cw_object_layout layout;
	enum cw_hprof_basis basis;
	bool records_true_sizes; /* of instances, as no file of HotSpot's does */
	uint64_t
		stack_size_place; /* of a stack chunk's `size`, from the start of its data; UINT64_MAX if it has none */
	struct cw_tally *by_class;

	CW_VECTOR(struct cw_hprof_thread) threads;
	bool has_frames; /* some thread has */
	struct cw_table thread_by_addr, thread_by_serial;
	CW_VECTOR(struct cw_hprof_local) locals; /* by frame */

	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* 0 is a possible id or serial number, but no key of a table. */
static inline uint64_t cw_hprof_key(uint64_t id)
{
	return id == UINT64_MAX ? id : id + 1;
}

/* NULL only if cancelled. */
const struct cw_hprof_contents *cw_hprof_contents(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* The steps, in their order. They give false if cancelled. */
bool cw_hprof_read_outline(struct cw_hprof_contents *contents, struct cw_job *job);
void cw_hprof_name_classes(struct cw_hprof_contents *contents);
bool cw_hprof_take_survey(struct cw_hprof_contents *contents, struct cw_job *job);
void cw_hprof_link_classes(struct cw_hprof_contents *contents);
void cw_hprof_find_sizes(struct cw_hprof_contents *contents);
void cw_hprof_find_threads(struct cw_hprof_contents *contents);

/* For a list that may lack entries if the file is damaged at all. The inventory has the particulars. */
void cw_hprof_note_losses(const struct cw_hprof_contents *contents, const char *where, struct cw_damage_log *damage);

/* Roots grow with the heap. Those that find no room are lost, as to damage. */
void cw_hprof_note_no_memory(struct cw_hprof_contents *contents);

void cw_hprof_outline_deinit(struct cw_hprof_contents *contents);
void cw_hprof_survey_deinit(struct cw_hprof_survey *survey);
/* The format's `list`. */
bool cw_hprof_list(struct cw_heap_file *file, uint64_t *names, uint64_t *offsets, struct cw_job *job);

/* A string's bytes in the file, with no end mark. False if the file does not have it. */
bool cw_hprof_find_string(const struct cw_hprof_contents *contents, uint64_t id, const char **text, size_t *length);
/* The same as raw text in the arena, or NULL. */
const char *cw_hprof_string(const struct cw_hprof_contents *contents, uint64_t id, struct cw_arena *arena);

/* Whether a static is the writer's invention, for something that the VM holds. JDK 8 gives one of them no brackets. */
static inline bool cw_hprof_is_made_up(const char *name, size_t length)
{
	static const char init_lock[] = "init_lock";
	return (length && name[0] == '<') || (length == strlen(init_lock) && memcmp(name, init_lock, length) == 0);
}

static inline size_t cw_hprof_class_index(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class)
{
	return class - contents->classes.items;
}

/* The class of an instance or array. NULL if the file names no such class, and the object is then left out. */
CW_HOT const struct cw_hprof_class *cw_hprof_class_of(const struct cw_hprof_contents *contents,
						      const struct cw_hprof_entry *entry)
{
	if (CW_RARELY(!entry->id))
		return NULL;
	if (entry->tag != CW_HPROF_INSTANCE && entry->tag != CW_HPROF_OBJECT_ARRAY)
		return contents->primitive_arrays[entry->type];

	const struct cw_hprof_class *class = cw_table_get(&contents->class_by_id, entry->type);
	return class && class->element == (entry->tag == CW_HPROF_INSTANCE ? '\0' : 'L') ? class : NULL;
}

/* What the frames in a virtual thread's stack chunk add to its size. */
uint64_t cw_hprof_stack_chunk_size(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
				   const struct cw_hprof_entry *entry);

#endif
