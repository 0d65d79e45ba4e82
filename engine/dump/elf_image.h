/* A program or library as it lay in the process's memory. Layouts are the ELF gABI's, by way of <elf.h>. */
#ifndef CW_DUMP_ELF_IMAGE_H
#define CW_DUMP_ELF_IMAGE_H

#include <elf.h>

#include "dump/reader.h"

/* Reads a member of the Elf32_ or Elf64_ structure at `addr`, whichever the dump's word size calls for. */
#define CW_ELF_GET(dump, addr, type, member, fault)                                                                    \
	((dump)->word_size == 8 ? CW_ELF_GET_AS(dump, addr, Elf64_##type, member, fault)                               \
				: CW_ELF_GET_AS(dump, addr, Elf32_##type, member, fault))
#define CW_ELF_GET_AS(dump, addr, type, member, fault)                                                                 \
	cw_read_uint(dump, (addr) + offsetof(type, member), sizeof(((type *)NULL)->member), fault)
#define CW_ELF_SIZE(dump, type) ((dump)->word_size == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

/* The smallest that Linux has. Where pages are larger, a mapping still starts at a multiple of it. */
enum { CW_PAGE_BYTES = 4096 };

static inline uint64_t cw_page_of(uint64_t addr)
{
	return addr & ~(uint64_t)(CW_PAGE_BYTES - 1);
}

/* The process's own, which on ARM and POWER may be up to 64 KiB. The smallest, if the core does not say. */
uint64_t cw_page_size(const struct cw_dump *dump);

struct cw_elf_image {
	const struct cw_dump *dump;
	uint64_t bias; /* from the addresses in its file to those in the process */
	uint64_t headers, header_size, header_count;
};

/* What one program header describes. */
struct cw_elf_part {
	uint32_t type, flags;
	uint64_t addr; /* in the process */
	uint64_t memory_size;
	uint64_t file_offset, file_size;
};

/* The image whose ELF header is at `low`. On a fault it has no headers. */
struct cw_elf_image cw_elf_image_at(const struct cw_dump *dump, uint64_t low, struct cw_fault *fault);
/* False past the last header, and from one that is unreadable or impossible. */
bool cw_elf_image_part(const struct cw_elf_image *image, uint64_t index, struct cw_elf_part *part);
/* The address of the first part of a type such as PT_DYNAMIC, or 0. */
uint64_t cw_elf_image_find(const struct cw_elf_image *image, uint32_t type);
/* The value of a tag such as DT_SYMTAB in the dynamic section at `dynamic`; 0 if it has none. */
uint64_t cw_elf_dynamic_value(const struct cw_dump *dump, uint64_t dynamic, uint64_t tag, struct cw_fault *fault);

#endif
