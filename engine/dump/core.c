/* The headers of an ELF core, as elf_core_dump in Linux's fs/binfmt_elf.c writes them, and as gdb does. */
#include <gelf.h>
#include <zlib.h>

#include "base/limits.h"
#include "dump/elf_image.h"
#include "dump/private.h"

/* Translates from the file's bytes: libelf's own accessors refuse a table that a cut-off file holds only in part. */
static void translate(const struct cw_dump *dump, Elf_Type type, uint64_t offset, void *out, size_t size)
{
	Elf_Data data = {.d_buf = out, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
	unsigned order = dump->big_endian ? ELFDATA2MSB : ELFDATA2LSB;

	memcpy(out, dump->private->core->bytes + offset, size);
	if (dump->word_size == 8)
		elf64_xlatetom(&data, &data, order);
	else
		elf32_xlatetom(&data, &data, order);
}

static GElf_Ehdr read_file_header(const struct cw_dump *dump)
{
	if (dump->word_size == 8) {
		Elf64_Ehdr wide;

		translate(dump, ELF_T_EHDR, 0, &wide, sizeof wide);
		return wide;
	}

	Elf32_Ehdr narrow;
	translate(dump, ELF_T_EHDR, 0, &narrow, sizeof narrow);
	return (GElf_Ehdr){
		.e_machine = narrow.e_machine,
		.e_phoff = narrow.e_phoff,
		.e_shoff = narrow.e_shoff,
		.e_phentsize = narrow.e_phentsize,
		.e_phnum = narrow.e_phnum,
	};
}

static GElf_Phdr read_program_header(const struct cw_dump *dump, uint64_t offset)
{
	if (dump->word_size == 8) {
		Elf64_Phdr wide;

		translate(dump, ELF_T_PHDR, offset, &wide, sizeof wide);
		return wide;
	}

	Elf32_Phdr narrow;
	translate(dump, ELF_T_PHDR, offset, &narrow, sizeof narrow);
	return (GElf_Phdr){
		.p_type = narrow.p_type,
		.p_flags = narrow.p_flags,
		.p_offset = narrow.p_offset,
		.p_vaddr = narrow.p_vaddr,
		.p_filesz = narrow.p_filesz,
		.p_memsz = narrow.p_memsz,
	};
}

static uint64_t bytes_from(const struct cw_dump *dump, uint64_t offset)
{
	return offset < dump->file_size ? dump->file_size - offset : 0;
}

/* The table runs up to the first thing that it describes. */
static uint64_t measure_table(const struct cw_dump *dump, const GElf_Ehdr *header)
{
	uint64_t end = dump->file_size, count = 0;

	for (uint64_t at = header->e_phoff; at + header->e_phentsize <= end && count <= CW_LIMIT_SEGMENTS;
	     at += header->e_phentsize) {
		GElf_Phdr entry = read_program_header(dump, at);

		if (entry.p_filesz && entry.p_offset > at)
			end = CW_MIN(end, entry.p_offset);
		count++;
	}
	return count;
}

/* A count too large for e_phnum is in the first section header (elf(5), PN_XNUM), at the very end of a core. */
static uint64_t count_program_headers(const struct cw_dump *dump, const GElf_Ehdr *header)
{
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;

	uint64_t count_at = dump->word_size == 8 ? offsetof(Elf64_Shdr, sh_info) : offsetof(Elf32_Shdr, sh_info);
	bool has_count = header->e_shoff && bytes_from(dump, header->e_shoff) >= count_at + 4;
	if (!has_count)
		return measure_table(dump, header);
	return cw_load(dump->private->core->bytes + header->e_shoff + count_at, 4, dump->swapped);
}

static void note_corruption(struct cw_dump *dump, uint64_t addr, const char *what)
{
	cw_damage_note(&dump->damage, "core headers", &(struct cw_fault){CW_FAULT_CORRUPT, addr, what});
}

static unsigned permissions_of(const GElf_Phdr *entry)
{
	return (entry->p_flags & PF_R ? CW_READ : 0) | (entry->p_flags & PF_W ? CW_WRITE : 0) |
	       (entry->p_flags & PF_X ? CW_EXECUTE : 0);
}

static void take_program_header(struct cw_dump *dump, const GElf_Phdr *entry)
{
	enum { NOTE_BYTES_IN_IDENTITY = 1 << 16 };
	struct cw_dump_private *private = dump->private;
	bool is_possible = entry->p_filesz <= CW_LIMIT_UNPACKED_BYTES && entry->p_offset <= CW_LIMIT_UNPACKED_BYTES &&
			   entry->p_memsz <= UINT64_MAX - entry->p_vaddr;

	if (entry->p_type != PT_LOAD && entry->p_type != PT_NOTE)
		return;
	if (!is_possible) {
		note_corruption(dump, entry->p_vaddr, "a segment of impossible size");
		return;
	}

	uint64_t present = CW_MIN(entry->p_filesz, bytes_from(dump, entry->p_offset));
	const uint8_t *bytes = private->core->bytes + (present ? entry->p_offset : 0);
	if (entry->p_filesz)
		dump->promised_size = CW_MAX(dump->promised_size, entry->p_offset + entry->p_filesz);

	if (entry->p_type == PT_NOTE) {
		private->checksum = crc32_z(private->checksum, bytes, CW_MIN(present, NOTE_BYTES_IN_IDENTITY));
		cw_core_read_notes(dump, bytes, present);
		if (present < entry->p_filesz)
			note_corruption(dump, entry->p_offset,
					"the notes at this file offset, with registers and file names, are cut off");
	} else if (entry->p_memsz) {
		cw_segments_add(dump, (struct cw_segment){
					      .low = entry->p_vaddr,
					      .high = entry->p_vaddr + entry->p_memsz,
					      .bytes = bytes,
					      .saved = CW_MIN(present, entry->p_memsz),
					      .promised = CW_MIN(entry->p_filesz, entry->p_memsz),
					      .core_offset = entry->p_offset,
					      .permissions = permissions_of(entry),
				      });
	}
}

static bool read_identification(struct cw_dump *dump, struct cw_error *error)
{
	const uint8_t *identification = dump->private->core->bytes;

	if (dump->file_size < sizeof(Elf64_Ehdr))
		return cw_error_set(error, CW_FAILED, "%s is cut off within its ELF header", dump->path);

	bool has_word_size = identification[EI_CLASS] == ELFCLASS32 || identification[EI_CLASS] == ELFCLASS64;
	bool has_byte_order = identification[EI_DATA] == ELFDATA2LSB || identification[EI_DATA] == ELFDATA2MSB;
	if (!has_word_size || !has_byte_order)
		return cw_error_set(error, CW_FAILED, "%s has a damaged ELF header: no word size or byte order",
				    dump->path);

	dump->word_size = identification[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	dump->big_endian = identification[EI_DATA] == ELFDATA2MSB;
	dump->swapped = dump->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	return true;
}

static bool read_program_headers(struct cw_dump *dump, const GElf_Ehdr *header, struct cw_error *error)
{
	uint64_t entry_size = CW_ELF_SIZE(dump, Phdr);

	if (header->e_phentsize != entry_size || header->e_phoff >= dump->file_size)
		return cw_error_set(error, CW_FAILED, "%s has no table of segments: it is cut off or damaged",
				    dump->path);

	uint64_t count = count_program_headers(dump, header);
	if (count > CW_LIMIT_SEGMENTS)
		return cw_error_set(error, CW_FAILED, "%s has more segments than the limit of %d", dump->path,
				    CW_LIMIT_SEGMENTS);

	uint64_t present = CW_MIN(count, bytes_from(dump, header->e_phoff) / entry_size);
	dump->promised_size = CW_MAX(dump->file_size, header->e_phoff + count * entry_size);
	dump->private->checksum = crc32_z(0, dump->private->core->bytes + header->e_phoff, present * entry_size);

	for (uint64_t i = 0; i < present; i++) {
		GElf_Phdr entry = read_program_header(dump, header->e_phoff + i * entry_size);

		take_program_header(dump, &entry);
	}
	return true;
}

bool cw_core_read(struct cw_dump *dump, struct cw_error *error)
{
	struct cw_dump_private *private = dump->private;

	if (!read_identification(dump, error))
		return false;

	elf_version(EV_CURRENT);
	GElf_Ehdr header = read_file_header(dump);
	dump->machine = header.e_machine;
	if (!read_program_headers(dump, &header, error))
		return false;
	cw_segments_index(dump);

	dump->names_all_files = dump->names_all_libraries = private->file_ranges.count > 0;
	if (!dump->names_all_files && !private->lacks_memory)
		cw_core_follow_link_map(dump);
	cw_segments_name(dump);

	if (!dump->segment_count && !private->lacks_memory)
		return cw_error_set(error, CW_FAILED, "%s holds no memory: it is cut off or damaged", dump->path);
	return true;
}
