/* The headers of an ELF core, as a sorted list of segments. */
#include <gelf.h>
#include <zlib.h>

#include "base/limits.h"
#include "dump/private.h"

typedef CW_VECTOR(struct cw_segment) segment_list;

/* Translates from the file's bytes: libelf's own accessors refuse a table that a cut-off file holds only in part. */
static void translate(const struct cw_dump *dump, Elf_Type type, uint64_t offset, void *out, size_t size)
{
	memcpy(out, dump->private->core->bytes + offset, size);
	Elf_Data data = {.d_buf = out, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
	(dump->word_size == 8 ? elf64_xlatetom : elf32_xlatetom)(&data, &data,
								 dump->big_endian ? ELFDATA2MSB : ELFDATA2LSB);
}

static GElf_Ehdr file_header(const struct cw_dump *dump)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;
	if (dump->word_size == 8) {
		translate(dump, ELF_T_EHDR, 0, &wide, sizeof wide);
		return wide;
	}
	translate(dump, ELF_T_EHDR, 0, &narrow, sizeof narrow);
	return (GElf_Ehdr){.e_machine = narrow.e_machine,
			   .e_phoff = narrow.e_phoff,
			   .e_shoff = narrow.e_shoff,
			   .e_phentsize = narrow.e_phentsize,
			   .e_phnum = narrow.e_phnum};
}

static GElf_Phdr program_header(const struct cw_dump *dump, uint64_t offset)
{
	Elf64_Phdr wide;
	Elf32_Phdr narrow;
	if (dump->word_size == 8) {
		translate(dump, ELF_T_PHDR, offset, &wide, sizeof wide);
		return wide;
	}
	translate(dump, ELF_T_PHDR, offset, &narrow, sizeof narrow);
	return (GElf_Phdr){
		narrow.p_type, narrow.p_flags, narrow.p_offset, narrow.p_vaddr, 0, narrow.p_filesz, narrow.p_memsz, 0};
}

static uint64_t bytes_from(const struct cw_dump *dump, uint64_t offset)
{
	return offset < dump->file_size ? dump->file_size - offset : 0;
}

static uint64_t count_headers(const struct cw_dump *dump, const GElf_Ehdr *header)
{
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	uint64_t count_at = dump->word_size == 8 ? offsetof(Elf64_Shdr, sh_info) : offsetof(Elf32_Shdr, sh_info);
	if (header->e_shoff && bytes_from(dump, header->e_shoff) >= count_at + 4)
		return cw_load(dump->private->core->bytes + header->e_shoff + count_at, 4, dump->swapped);
	/* The count was cut off with the end of the file. The table runs up to the first thing that it describes. */
	uint64_t end = dump->file_size, count = 0;
	for (uint64_t at = header->e_phoff; at + header->e_phentsize <= end && count <= CW_LIMIT_SEGMENTS;
	     at += header->e_phentsize) {
		GElf_Phdr entry = program_header(dump, at);
		if (entry.p_filesz && entry.p_offset > at)
			end = CW_MIN(end, entry.p_offset);
		count++;
	}
	return count;
}

static void note_damage(struct cw_dump *dump, enum cw_fault_kind kind, uint64_t addr, const char *what)
{
	cw_damage_note(&dump->damage, "core headers", &(struct cw_fault){kind, addr, what});
}

static void take_header(struct cw_dump *dump, const GElf_Phdr *entry, segment_list *segments)
{
	const uint8_t *file = dump->private->core->bytes;
	if (entry->p_type != PT_LOAD && entry->p_type != PT_NOTE)
		return;
	if (entry->p_filesz > CW_LIMIT_UNPACKED_BYTES || entry->p_offset > CW_LIMIT_UNPACKED_BYTES ||
	    entry->p_memsz > UINT64_MAX - entry->p_vaddr) {
		note_damage(dump, CW_FAULT_CORRUPT, entry->p_vaddr, "a segment of impossible size");
		return;
	}
	if (entry->p_filesz)
		dump->promised_size = CW_MAX(dump->promised_size, entry->p_offset + entry->p_filesz);
	uint64_t present = CW_MIN(entry->p_filesz, bytes_from(dump, entry->p_offset));
	const uint8_t *bytes = present ? file + entry->p_offset : file;
	if (entry->p_type == PT_NOTE) {
		dump->private->checksum = crc32_z(dump->private->checksum, bytes, CW_MIN(present, 1 << 16));
		cw_core_read_notes(dump, bytes, present);
		if (present < entry->p_filesz)
			note_damage(dump, CW_FAULT_CORRUPT, entry->p_offset,
				    "the notes at this file offset, with registers and file names, are cut off");
	} else if (entry->p_memsz) {
		CW_PUSH(segments, (struct cw_segment){
					  .low = entry->p_vaddr,
					  .high = entry->p_vaddr + entry->p_memsz,
					  .bytes = bytes,
					  .saved = CW_MIN(present, entry->p_memsz),
					  .promised = CW_MIN(entry->p_filesz, entry->p_memsz),
					  .core_offset = entry->p_offset,
					  .permissions = (entry->p_flags & PF_R ? CW_READ : 0) |
							 (entry->p_flags & PF_W ? CW_WRITE : 0) |
							 (entry->p_flags & PF_X ? CW_EXECUTE : 0),
				  });
	}
}

static void sort_segments(struct cw_dump *dump, segment_list *segments)
{
	CW_SORT_BY_FIRST(segments);
	size_t kept = 0;
	CW_EACH (segment, segments) {
		if (kept && segment->low < segments->items[kept - 1].high)
			note_damage(dump, CW_FAULT_CORRUPT, segment->low, "a segment overlaps another");
		else
			segments->items[kept++] = *segment;
	}
	segments->count = kept;
}

/* Names the segments that map files, and adds the file mappings for which gdb writes no header at all. */
static void add_files(struct cw_dump *dump, segment_list *segments)
{
	__auto_type ranges = &dump->private->file_ranges;
	CW_SORT_BY_FIRST(ranges);
	size_t next = 0, count = segments->count;
	uint64_t reached = 0;
	CW_EACH (range, ranges) {
		for (reached = CW_MAX(reached, range->low); reached < range->high;) {
			while (next < count && segments->items[next].high <= reached)
				next++;
			uint64_t offset = range->offset + (reached - range->low);
			struct cw_segment *segment = next < count ? &segments->items[next] : NULL;
			if (segment && segment->low <= reached) {
				if (segment->low == reached) {
					segment->path = range->path;
					segment->path_offset = offset;
				}
				reached = segment->high;
				continue;
			}
			uint64_t high = segment ? CW_MIN(segment->low, range->high) : range->high;
			CW_PUSH(segments, (struct cw_segment){.low = reached,
							      .high = high,
							      .permissions = CW_READ,
							      .path = range->path,
							      .path_offset = offset});
			reached = high;
		}
	}
	sort_segments(dump, segments);
}

bool cw_core_read(struct cw_dump *dump, struct cw_error *error)
{
	const uint8_t *file = dump->private->core->bytes;
	if (dump->file_size < sizeof(Elf64_Ehdr))
		return cw_error_set(error, CW_FAILED, "%s is cut off within its ELF header", dump->path);
	if ((file[EI_CLASS] != ELFCLASS32 && file[EI_CLASS] != ELFCLASS64) ||
	    (file[EI_DATA] != ELFDATA2LSB && file[EI_DATA] != ELFDATA2MSB))
		return cw_error_set(error, CW_FAILED, "%s has a damaged ELF header: no word size or byte order",
				    dump->path);
	dump->word_size = file[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	dump->big_endian = file[EI_DATA] == ELFDATA2MSB;
	dump->swapped = dump->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	elf_version(EV_CURRENT);

	GElf_Ehdr header = file_header(dump);
	dump->machine = header.e_machine;
	uint64_t stride = dump->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	if (header.e_phentsize != stride || header.e_phoff >= dump->file_size)
		return cw_error_set(error, CW_FAILED, "%s has no table of segments: it is cut off or damaged",
				    dump->path);
	uint64_t count = count_headers(dump, &header),
		 present = CW_MIN(count, bytes_from(dump, header.e_phoff) / stride);
	if (count > CW_LIMIT_SEGMENTS)
		return cw_error_set(error, CW_FAILED, "%s has more segments than the limit of %d", dump->path,
				    CW_LIMIT_SEGMENTS);
	dump->promised_size = CW_MAX(dump->file_size, header.e_phoff + count * stride);
	dump->private->checksum = crc32_z(0, file + header.e_phoff, present * stride);

	segment_list segments = {0};
	for (uint64_t i = 0; i < present; i++) {
		GElf_Phdr entry = program_header(dump, header.e_phoff + i * stride);
		take_header(dump, &entry, &segments);
	}
	sort_segments(dump, &segments);
	add_files(dump, &segments);
	dump->segments = segments.items;
	dump->segment_count = segments.count;
	return segments.count ||
	       cw_error_set(error, CW_FAILED, "%s holds no memory: it is cut off or damaged", dump->path);
}
