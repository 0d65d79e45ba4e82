#include "dump/elf_image.h"

uint64_t cw_page_size(const struct cw_dump *dump)
{
	enum { LARGEST = 256 << 10 };
	uint64_t size = 0;

	cw_dump_auxv(dump, AT_PAGESZ, &size);
	return size > CW_PAGE_BYTES && size <= LARGEST && !(size & (size - 1)) ? size : CW_PAGE_BYTES;
}

struct cw_elf_image cw_elf_image_at(const struct cw_dump *dump, uint64_t low, struct cw_fault *fault)
{
	enum { MOST_HEADERS = 256 };
	struct cw_fault own = {0};
	uint64_t count = CW_ELF_GET(dump, low, Ehdr, e_phnum, &own);
	struct cw_elf_image image = {
		.dump = dump,
		.headers = low + CW_ELF_GET(dump, low, Ehdr, e_phoff, &own),
		.header_size = CW_ELF_GET(dump, low, Ehdr, e_phentsize, &own),
	};

	if (cw_failed(&own))
		cw_fail_like(fault, &own);
	else
		image.header_count = CW_MIN(count, MOST_HEADERS);

	/* Loaded parts are listed by address, and the first starts with the ELF header (gABI, "Base Address"). */
	image.bias = low - cw_page_of(cw_elf_image_find(&image, PT_LOAD));
	return image;
}

bool cw_elf_image_part(const struct cw_elf_image *image, uint64_t index, struct cw_elf_part *part)
{
	const uint64_t largest_part = UINT64_C(64) << 30;
	const struct cw_dump *dump = image->dump;
	uint64_t header = image->headers + index * image->header_size;
	struct cw_fault fault = {0};

	if (index >= image->header_count)
		return false;

	*part = (struct cw_elf_part){
		.type = CW_ELF_GET(dump, header, Phdr, p_type, &fault),
		.flags = CW_ELF_GET(dump, header, Phdr, p_flags, &fault),
		.addr = CW_ELF_GET(dump, header, Phdr, p_vaddr, &fault) + image->bias,
		.memory_size = CW_ELF_GET(dump, header, Phdr, p_memsz, &fault),
		.file_offset = CW_ELF_GET(dump, header, Phdr, p_offset, &fault),
		.file_size = CW_ELF_GET(dump, header, Phdr, p_filesz, &fault),
	};
	return !cw_failed(&fault) && part->memory_size < largest_part;
}

uint64_t cw_elf_image_find(const struct cw_elf_image *image, uint32_t type)
{
	struct cw_elf_part part;

	for (uint64_t i = 0; cw_elf_image_part(image, i, &part); i++)
		if (part.type == type)
			return part.addr;
	return 0;
}

uint64_t cw_elf_dynamic_value(const struct cw_dump *dump, uint64_t dynamic, uint64_t tag, struct cw_fault *fault)
{
	enum { MOST_ENTRIES = 1024 };
	struct cw_cursor cursor = cw_cursor_at(dump, dynamic, MOST_ENTRIES * CW_ELF_SIZE(dump, Dyn));
	uint64_t own_tag, value;

	do {
		own_tag = cw_cursor_uint(&cursor, dump->word_size);
		value = cw_cursor_uint(&cursor, dump->word_size);
	} while (own_tag != tag && own_tag != DT_NULL);

	cw_fail_like(fault, &cursor.fault);
	return own_tag == tag ? value : 0;
}
