/*
 * A class file from a ROM class. The VM has renumbered the constant pool: it has no text or NameAndType entries, and a
 * long or double takes one index. The file keeps that order, so that `ldc` still reaches its constants.
 */
#ifndef CW_OPENJ9_ANATOMY_REBUILD_H
#define CW_OPENJ9_ANATOMY_REBUILD_H

#include "openj9/anatomy/rom.h"
#include "vm/classfile/builder.h"

struct cw_j9_rebuild {
	struct cw_class_builder *builder;
	const struct cw_j9 *j9;
	struct cw_ptr rom;
	struct cw_fault *fault; /* the builder's */
	uint16_t *indexes;	/* in the file, of each of the ROM class's constants */
	size_t constant_count;
};

/* rebuild.c. Each gives an index in the file: of one of the ROM class's constants, and of what an SRP leads to. */
uint16_t cw_j9_file_index(const struct cw_j9_rebuild *rebuild, uint64_t rom_index, struct cw_fault *fault);
uint16_t cw_j9_file_utf8(const struct cw_j9_rebuild *rebuild, uint64_t srp);
uint16_t cw_j9_file_class(const struct cw_j9_rebuild *rebuild, uint64_t srp);
uint16_t cw_j9_file_name_and_type(const struct cw_j9_rebuild *rebuild, uint64_t srp);
/* The text that an SRP leads to; NULL for a null one, or if `srp` is 0. */
const char *cw_j9_file_text(const struct cw_j9_rebuild *rebuild, uint64_t srp);
/* Adds a row for each of `count` SRPs to names of classes. */
void cw_j9_file_classes(const struct cw_j9_rebuild *rebuild, uint64_t first, uint64_t count, struct cw_rows *rows);

/* rebuild_blocks.c. The first adds the attribute that a block holds, and returns the block's end; nothing for 0. */
uint64_t cw_j9_rebuild_annotations(const struct cw_j9_rebuild *rebuild, struct cw_rows *attributes,
				   enum cw_annotations kind, uint64_t block);
void cw_j9_rebuild_stack_map(const struct cw_j9_rebuild *rebuild, uint64_t addr, struct cw_code_attribute *code);

/* rebuild_members.c */
void cw_j9_rebuild_fields(const struct cw_j9_rebuild *rebuild);
void cw_j9_rebuild_methods(const struct cw_j9_rebuild *rebuild);

/* rebuild_attributes.c: those of the class itself. */
void cw_j9_rebuild_attributes(const struct cw_j9_rebuild *rebuild);

#endif
