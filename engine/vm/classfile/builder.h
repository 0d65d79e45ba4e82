/*
 * What each VM fills in to have a class file written. The format is that of chapter 4 of the Java Virtual Machine
 * Specification, whose names these follow. An index is one into the new file's constant pool, and 0 stands for none.
 */
#ifndef CW_VM_CLASSFILE_BUILDER_H
#define CW_VM_CLASSFILE_BUILDER_H

#include "base/scope.h"
#include "dump/reader.h"
#include "vm/bytecode.h"
#include "vm/classfile/class_file.h"

enum cw_pool_tag {
	CW_POOL_UNUSED,
	CW_POOL_UTF8,
	CW_POOL_INTEGER = 3,
	CW_POOL_FLOAT,
	CW_POOL_LONG,
	CW_POOL_DOUBLE,
	CW_POOL_CLASS,
	CW_POOL_STRING,
	CW_POOL_FIELD,
	CW_POOL_METHOD,
	CW_POOL_INTERFACE_METHOD,
	CW_POOL_NAME_AND_TYPE,
	CW_POOL_METHOD_HANDLE = 15,
	CW_POOL_METHOD_TYPE,
	CW_POOL_DYNAMIC,
	CW_POOL_INVOKE_DYNAMIC,
};

/* Has whichever of the three its tag calls for. */
struct cw_pool_entry {
	enum cw_pool_tag tag;
	const char *text; /* of a Utf8, Class, String or MethodType; it must last until the file is written */
	uint64_t bits;
	uint16_t first, second;
};

/* A table of the file: the bytes of its rows, and how many there are. Starts as `{0}`. */
struct cw_rows {
	struct cw_text bytes;
	size_t count;
};
void cw_rows_deinit(struct cw_rows *rows);
#define CW_SCOPED_ROWS CW_SCOPED(cw_rows_deinit) struct cw_rows

struct cw_class_builder {
	struct cw_runtime *runtime;
	const struct cw_class *class;
	struct cw_rebuilt_class *result;
	struct cw_arena arena;
	struct cw_fault fault; /* of something that no file can do without */

	CW_VECTOR(struct cw_pool_entry) pool;
	struct cw_name_table indexes; /* of the entries, by a key that spells out each */
	size_t size;		      /* what cw_builder_spend has counted */
	const char *vm_name;	      /* the class's own, which the file has as `result->name` */

	uint16_t minor_version, major_version, modifiers, super;
	struct cw_rows interfaces, fields, methods, attributes;
};

/* pool.c */

/*
 * Comes first. The VM ends the name of a hidden class with `separator` and an address, which the file leaves out.
 * The pool starts with `count` unused entries, entry 0 among them, for cw_pool_set.
 */
void cw_pool_start(struct cw_class_builder *builder, const char *vm_name, char separator, size_t count);
/* Keeps an index that the VM's bytecode or tables use. */
void cw_pool_set(struct cw_class_builder *builder, uint16_t index, struct cw_pool_entry entry);
/* The index of an equal entry, which is added if there is none. The last three give 0 for NULL. */
uint16_t cw_pool_add(struct cw_class_builder *builder, struct cw_pool_entry entry);
uint16_t cw_pool_utf8(struct cw_class_builder *builder, const char *text);
uint16_t cw_pool_class(struct cw_class_builder *builder, const char *internal_name);
uint16_t cw_pool_name_and_type(struct cw_class_builder *builder, const char *name, const char *descriptor);
/* An unused entry if there is no such index. */
struct cw_pool_entry cw_pool_at(const struct cw_class_builder *builder, uint64_t index);
void cw_pool_write(struct cw_class_builder *builder, struct cw_text *out);

static inline bool cw_pool_takes_two(enum cw_pool_tag tag)
{
	return tag == CW_POOL_LONG || tag == CW_POOL_DOUBLE;
}

/* tables.c */

/* Appends a big-endian number. */
void cw_put(struct cw_text *out, uint64_t value, unsigned size);
/* Appends bytes of the dump; none on a fault. */
void cw_put_memory(struct cw_text *out, const struct cw_dump *dump, uint64_t addr, uint64_t size,
		   struct cw_fault *fault);
/* Appends a count of two bytes, and the rows. */
void cw_put_rows(struct cw_text *out, const struct cw_rows *rows);

/* Adds a row of 16-bit numbers. */
#define CW_ADD_ROW(rows, ...)                                                                                          \
	cw_rows_add(rows, (const uint16_t[]){__VA_ARGS__}, CW_COUNT(((const uint16_t[]){__VA_ARGS__})))
void cw_rows_add(struct cw_rows *rows, const uint16_t *numbers, size_t count);

/* Each adds an attribute, unless its contents are empty or 0. */
void cw_attribute_add(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
		      const struct cw_text *contents);
void cw_attribute_add_index(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
			    uint16_t index);
void cw_attribute_add_rows(struct cw_class_builder *builder, struct cw_rows *attributes, const char *name,
			   const struct cw_rows *rows);

/* The attributes of which only the VM's way to read them differs. */
enum cw_annotations { CW_ON_DECLARATION, CW_ON_TYPES, CW_ON_PARAMETERS, CW_DEFAULT_VALUE };
const char *cw_annotations_name(enum cw_annotations kind);
/* Of the class. A record has its attribute even with no components. */
void cw_attribute_add_record(struct cw_class_builder *builder, const struct cw_rows *components);
void cw_attribute_add_enclosing_method(struct cw_class_builder *builder, uint16_t class, uint16_t name_and_type);
/* Of a method; each row is a name and its modifiers. */
void cw_attribute_add_parameters(struct cw_class_builder *builder, struct cw_rows *attributes,
				 const struct cw_rows *parameters);

/* Modifiers may include the VM's own. */
void cw_builder_add_field(struct cw_class_builder *builder, uint32_t modifiers, const char *name,
			  const char *descriptor, const struct cw_rows *attributes);
void cw_builder_add_method(struct cw_class_builder *builder, const struct cw_method *method,
			   const struct cw_rows *attributes);
/* Counts bytes towards the limit, since damaged tables can name the same ones any number of times. False past it. */
bool cw_builder_spend(struct cw_class_builder *builder, uint64_t size);
/* Logs a part, named by static text, that a fault keeps out of the file. Says whether there was a fault. */
bool cw_builder_lacks(struct cw_class_builder *builder, const char *part, const struct cw_fault *fault);

/* code.c */

/* A method's Code attribute. The VM amends the instructions, so that each `index` and `opcode` is the file's. */
struct cw_code_attribute {
	struct cw_code code;
	struct cw_rows handlers;
	struct cw_rows locals, local_types;
	struct cw_text stack_map;  /* with its count of frames */
	struct cw_rows attributes; /* any others */
	struct cw_fault fault;	   /* of the handlers or the stack map */
};
/* Decodes the instructions. */
void cw_code_attribute_init(struct cw_class_builder *builder, const struct cw_method *method,
			    struct cw_code_attribute *attribute);
void cw_code_attribute_deinit(struct cw_code_attribute *attribute);
/* Adds it to the method's attributes, with the line numbers. */
void cw_attribute_add_code(struct cw_class_builder *builder, struct cw_rows *attributes, const struct cw_method *method,
			   struct cw_code_attribute *attribute);

#endif
