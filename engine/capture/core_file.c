#include "capture/core_file.h"

#include <elf.h>

#include "base/scope.h"
#include "capture/copy.h"

#define SIZE_OF(core, type) ((core)->process->word_size == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

void cw_put_number(struct cw_text *bytes, uint64_t number, unsigned size)
{
	size_t first = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof number - size : 0;
	cw_text_add_bytes(bytes, (const char *)&number + first, size);
}

void cw_put_padding(struct cw_text *bytes, unsigned unit)
{
	cw_text_add_repeated(bytes, 0, CW_ALIGN_UP(bytes->length, unit) - bytes->length);
}

/* One for the notes, and one for each mapping. */
static uint64_t count_segments(const struct cw_core_file *core)
{
	return 1 + core->mappings->list.count;
}

/* A count too large for the file's header goes in a section header (elf(5), PN_XNUM). */
static bool needs_section(const struct cw_core_file *core)
{
	return count_segments(core) >= PN_XNUM;
}

static uint64_t end_of_segment_table(const struct cw_core_file *core)
{
	return SIZE_OF(core, Ehdr) + count_segments(core) * SIZE_OF(core, Phdr);
}

static uint64_t place_of_notes(const struct cw_core_file *core)
{
	return end_of_segment_table(core) + (needs_section(core) ? SIZE_OF(core, Shdr) : 0);
}

void cw_core_file_lay_out(struct cw_core_file *core)
{
	core->size = CW_ALIGN_UP(place_of_notes(core) + core->notes.length, getpagesize());
	CW_EACH (mapping, &core->mappings->list) {
		if (mapping->original)
			continue;
		mapping->core_offset = core->size;
		core->size += mapping->saved;
	}
}

static void put_file_header(struct cw_text *out, const struct cw_core_file *core)
{
	unsigned word = core->process->word_size;
	uint8_t identification[EI_NIDENT] = ELFMAG;
	identification[EI_CLASS] = word == 8 ? ELFCLASS64 : ELFCLASS32;
	identification[EI_DATA] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB;
	identification[EI_VERSION] = EV_CURRENT;

	cw_text_add_bytes(out, identification, sizeof identification);
	cw_put_number(out, ET_CORE, 2);
	cw_put_number(out, core->process->machine, 2);
	cw_put_number(out, EV_CURRENT, 4);
	cw_put_number(out, 0, word); /* e_entry */
	cw_put_number(out, SIZE_OF(core, Ehdr), word);
	cw_put_number(out, needs_section(core) ? end_of_segment_table(core) : 0, word);
	cw_put_number(out, core->process->elf_flags, 4);
	cw_put_number(out, SIZE_OF(core, Ehdr), 2);
	cw_put_number(out, SIZE_OF(core, Phdr), 2);
	cw_put_number(out, CW_MIN(count_segments(core), PN_XNUM), 2);
	cw_put_number(out, needs_section(core) ? SIZE_OF(core, Shdr) : 0, 2);
	cw_put_number(out, needs_section(core), 2);
	cw_put_number(out, SHN_UNDEF, 2);
}

static void put_segment(struct cw_text *out, const struct cw_core_file *core, Elf64_Phdr wide)
{
	Elf32_Phdr narrow = {wide.p_type,   wide.p_offset, wide.p_vaddr, 0,
			     wide.p_filesz, wide.p_memsz,  wide.p_flags, wide.p_align};
	cw_text_add_bytes(out, core->process->word_size == 8 ? (void *)&wide : &narrow, SIZE_OF(core, Phdr));
}

static void put_section(struct cw_text *out, const struct cw_core_file *core)
{
	Elf64_Shdr wide = {.sh_size = 1, .sh_info = count_segments(core)};
	Elf32_Shdr narrow = {.sh_size = 1, .sh_info = count_segments(core)};
	cw_text_add_bytes(out, core->process->word_size == 8 ? (void *)&wide : &narrow, SIZE_OF(core, Shdr));
}

bool cw_core_file_write_headers(const struct cw_core_file *core, int descriptor)
{
	CW_SCOPED(cw_text_deinit) struct cw_text out = {0};
	put_file_header(&out, core);

	put_segment(
		&out, core,
		(Elf64_Phdr){PT_NOTE, .p_offset = place_of_notes(core), .p_filesz = core->notes.length, .p_align = 4});
	CW_EACH (mapping, &core->mappings->list) {
		const struct cw_live_mapping *copied = mapping->original ? mapping->original : mapping;
		put_segment(&out, core,
			    (Elf64_Phdr){PT_LOAD, mapping->elf_flags, copied->core_offset, mapping->low,
					 .p_filesz = copied->saved, .p_memsz = mapping->high - mapping->low,
					 .p_align = getpagesize()});
	}
	if (needs_section(core))
		put_section(&out, core);

	return cw_write_at(descriptor, out.bytes, out.length, 0) &&
	       cw_write_at(descriptor, core->notes.bytes, core->notes.length, out.length);
}
