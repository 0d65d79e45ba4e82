/* A program, library or debug file on this machine, read through libelf. */
#ifndef CW_DUMP_ELF_FILE_H
#define CW_DUMP_ELF_FILE_H

#include <gelf.h>

#include "base/scope.h"
#include "dump/mapping.h"

/* A handle for one thread. NULL if `file` is; libelf's functions take a null handle for one that has nothing. */
Elf *cw_elf_open(const struct cw_mapping *file);
void cw_elf_close(Elf **elf);
#define CW_SCOPED_ELF CW_SCOPED(cw_elf_close)

/* NULL unless the file has that section's bytes. A debug file keeps only the headers of most. */
Elf_Scn *cw_elf_section(Elf *elf, const char *name);
/* Its contents, unpacked if they are compressed. They live as long as `elf`. NULL if there are none. */
Elf_Data *cw_elf_section_bytes(Elf *elf, const char *name);

enum { CW_LONGEST_BUILD_ID = 64 };

/* In hexadecimal; empty if there is none. */
struct cw_build_id {
	char text[2 * CW_LONGEST_BUILD_ID + 1];
};

struct cw_build_id cw_build_id_from_bytes(const uint8_t *bytes, size_t size);
struct cw_build_id cw_elf_build_id(Elf *elf);

#endif
