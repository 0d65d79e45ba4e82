/* Where a module's rules for unwinding are: in its file, in the core's own copy of .eh_frame, or in its debug file. */
#include <dwarf.h>
#include <sys/mman.h>

#include "dump/elf_file.h"
#include "dump/elf_image.h"
#include "native/dwarf_calls.h"
#include "native/modules.h"

/*
 * .eh_frame_hdr (Linux Standard Base, Core, 10.6.2) has a version and three encodings, the place of .eh_frame, a count,
 * and for each function its address and that of its entry. Every linker chooses these same encodings.
 */
static bool find_eh_frame(const struct cw_module *module, uint64_t *low, uint64_t *high)
{
	enum { VERSION = 1, MOST_FUNCTIONS = 1 << 24 };
	static const uint8_t usual_start[] = {VERSION, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					      DW_EH_PE_datarel | DW_EH_PE_sdata4};
	const struct cw_dump *dump = module->dump;
	uint64_t header = module->eh_frame_header;
	uint8_t start[sizeof usual_start];

	if (!cw_read(dump, header, start, sizeof start, CW_IGNORE_FAULT) ||
	    memcmp(start, usual_start, sizeof start) != 0)
		return false;

	struct cw_cursor cursor = cw_cursor_at(dump, header + sizeof start, 8 * MOST_FUNCTIONS);
	*low = header + sizeof start + cw_sign_extend(cw_cursor_uint(&cursor, 4), 32);

	/* Nothing states the section's size, and some lack an end mark, so it is taken to end with its last entry. */
	uint64_t last = *low;
	for (uint64_t left = cw_cursor_uint(&cursor, 4); left && cw_cursor_skip(&cursor, 4); left--) {
		uint64_t entry = header + cw_sign_extend(cw_cursor_uint(&cursor, 4), 32);

		last = CW_MAX(last, entry);
	}
	*high = last + 4 + cw_read_uint(dump, last, 4, &cursor.fault);

	return !cw_failed(&cursor.fault) && *low >= module->low && *low < *high && *high <= module->high;
}

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;

	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = 1;
	return gelf_update_shdr(section, &header);
}

/* libdwarf reads only files, so the section is made one. Its entries give addresses relative to its own. */
static bool write_as_elf(int descriptor, const struct cw_dump *dump, uint64_t addr, const void *bytes, size_t size)
{
	static const char names[] = "\0.shstrtab\0.eh_frame";
	enum { NAME_OF_NAMES = 1, NAME_OF_FRAMES = 11, INDEX_OF_NAMES = 1 };
	CW_SCOPED_ELF Elf *elf = elf_begin(descriptor, ELF_C_WRITE, NULL);
	GElf_Ehdr header;

	if (!gelf_newehdr(elf, dump->word_size == 8 ? ELFCLASS64 : ELFCLASS32) || !gelf_getehdr(elf, &header))
		return false;

	header.e_ident[EI_DATA] = dump->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_type = ET_DYN;
	header.e_machine = dump->machine;
	header.e_version = EV_CURRENT;
	header.e_shstrndx = INDEX_OF_NAMES;

	GElf_Shdr of_names = {.sh_name = NAME_OF_NAMES, .sh_type = SHT_STRTAB};
	GElf_Shdr of_frames = {
		.sh_name = NAME_OF_FRAMES, .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addr = addr};
	return gelf_update_ehdr(elf, &header) && add_section(elf, of_names, names, sizeof names) &&
	       add_section(elf, of_frames, bytes, size) && elf_update(elf, ELF_C_WRITE) > 0;
}

/* The kernel saves all of the vDSO and of a deleted file, and HotSpot asks for every library (coredump_filter). */
static struct cw_dwarf *open_saved_eh_frame(const struct cw_module *module)
{
	uint64_t low, high;

	if (!find_eh_frame(module, &low, &high))
		return NULL;

	const uint8_t *bytes = cw_read_in_place(module->dump, low, high - low, CW_IGNORE_FAULT);
	CW_SCOPED_DESCRIPTOR int descriptor = bytes ? memfd_create("eh_frame", MFD_CLOEXEC) : -1;
	if (descriptor < 0 || !write_as_elf(descriptor, module->dump, low - module->bias, bytes, high - low))
		return NULL;
	return cw_dwarf_open_descriptor(descriptor);
}

static void open_call_frames(struct cw_module *module)
{
	module->file_frames = cw_dwarf_open(cw_module_file(module));
	if (!module->file_frames || !cw_dwarf_has_frames(module->file_frames, CW_EH_FRAME))
		module->saved_frames = open_saved_eh_frame(module);
	module->tried_call_frames = true;
}

static bool find_row(struct cw_module *module, uint64_t pc, unsigned register_count, struct cw_unwind_row *row)
{
	struct cw_dwarf *loaded = module->saved_frames ? module->saved_frames : module->file_frames;

	if (loaded && cw_dwarf_unwind_row(loaded, CW_EH_FRAME, pc, register_count, row))
		return true;
	if (module->file_frames && cw_dwarf_unwind_row(module->file_frames, CW_DEBUG_FRAME, pc, register_count, row))
		return true;

	struct cw_dwarf *debug = cw_module_debug_info(module, NULL);
	return debug && cw_dwarf_unwind_row(debug, CW_DEBUG_FRAME, pc, register_count, row);
}

bool cw_module_unwind_row(struct cw_module *module, uint64_t addr, unsigned register_count, struct cw_unwind_row *row)
{
	pthread_mutex_lock(&module->lock);
	if (!module->tried_call_frames)
		open_call_frames(module);
	bool is_found = find_row(module, addr - module->bias, register_count, row);
	pthread_mutex_unlock(&module->lock);

	return is_found;
}
