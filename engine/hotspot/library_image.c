/* The tables of a libjvm.so that no process has loaded. It is laid out as the loader would; nothing in it is run. */
#include <errno.h>
#include <sys/mman.h>

#include "dump/elf_file.h"
#include "dump/open.h"
#include "hotspot/cds.h"
#include "hotspot/ports/port.h"

enum { LARGEST_IMAGE = 1 << 30 };

static void store_word(struct cw_hs_image *image, uint64_t at, uint64_t value)
{
	if (image->swapped)
		value = __builtin_bswap64(value);
	if (at < image->size && image->size - at >= sizeof value)
		memcpy(image->bytes + at, &value, sizeof value);
}

void cw_hs_image_fill_blank(struct cw_hs_image *image, uint64_t at, uint64_t value)
{
	if (at >= image->data && at < image->size - sizeof value && !cw_load(image->bytes + at, sizeof value, false))
		store_word(image, at, value);
}

static bool is_loadable(const GElf_Phdr *part, const struct cw_mapping *file)
{
	bool is_possible =
		part->p_vaddr <= LARGEST_IMAGE && part->p_memsz <= LARGEST_IMAGE && part->p_offset <= file->size;

	return part->p_type == PT_LOAD && is_possible;
}

static uint64_t measure_image(Elf *elf, const struct cw_mapping *file)
{
	uint64_t size = 0;
	GElf_Phdr part;

	for (int i = 0; gelf_getphdr(elf, i, &part); i++)
		if (is_loadable(&part, file))
			size = CW_MAX(size, part.p_vaddr + part.p_memsz);
	return size;
}

static void load_parts(Elf *elf, const struct cw_mapping *file, struct cw_hs_image *image)
{
	GElf_Phdr part;

	for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
		if (!is_loadable(&part, file))
			continue;

		uint64_t size = CW_MIN(CW_MIN(part.p_filesz, part.p_memsz), file->size - part.p_offset);
		memcpy(image->bytes + part.p_vaddr, file->bytes + part.p_offset, size);
	}
}

/* Only those that add the load address to a constant, which are the ones that name no symbol (gABI, "Relocation"). */
static void relocate(Elf *elf, struct cw_hs_image *image)
{
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		GElf_Shdr header;
		GElf_Rela entry;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;

		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &entry); i++)
			if (!GELF_R_SYM(entry.r_info))
				store_word(image, entry.r_offset, CW_HS_ARCHIVE_BASE + entry.r_addend);
	}
}

static uint64_t start_of_data(Elf *elf, const struct cw_hs_image *image)
{
	uint64_t start = image->size;
	GElf_Phdr part;

	for (int i = 0; gelf_getphdr(elf, i, &part); i++)
		if (part.p_type == PT_LOAD && part.p_flags & PF_W)
			start = CW_MIN(start, part.p_vaddr);
	return start;
}

static void fill_image(Elf *elf, const struct cw_mapping *file, struct cw_hs_image *image)
{
	GElf_Ehdr header = {0};
	gelf_getehdr(elf, &header);
	image->swapped = (header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	image->data = start_of_data(elf, image);

	load_parts(elf, file, image);
	relocate(elf, image);

	const struct cw_hs_port *port = cw_hs_port_for(header.e_machine);
	if (port->replay_stores)
		port->replay_stores(image);
}

/* False, with errno set, on failure. */
static bool write_image(int descriptor, Elf *elf, const struct cw_mapping *file, uint64_t size)
{
	if (ftruncate(descriptor, (off_t)size) != 0)
		return false;

	struct cw_hs_image image = {.bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0),
				    .size = size};
	if (image.bytes == MAP_FAILED)
		return false;

	fill_image(elf, file, &image);
	munmap(image.bytes, size);
	return true;
}

static struct cw_dump *cannot_read(const char *path, const char *why, struct cw_error *error)
{
	cw_error_set(error, CW_FAILED, "cannot read %s, which lays out the archive (%s); name one with --libjvm FILE",
		     path, why);
	return NULL;
}

struct cw_dump *cw_hs_open_library_image(const char *path, const struct cw_settings *settings, struct cw_error *error)
{
	CW_SCOPED(cw_mapping_release) struct cw_mapping *file = cw_mapping_open(path);

	if (!file)
		return cannot_read(path, strerror(errno), error);

	CW_SCOPED_ELF Elf *elf = cw_elf_open(file);
	uint64_t size = gelf_getclass(elf) == ELFCLASS64 ? measure_image(elf, file) : 0;
	if (size <= sizeof(Elf64_Ehdr))
		return cannot_read(path, "not a 64-bit library", error);

	CW_SCOPED_DESCRIPTOR int descriptor = memfd_create("libjvm", MFD_CLOEXEC);
	if (descriptor < 0 || !write_image(descriptor, elf, file, size))
		return cannot_read(path, strerror(errno), error);

	CW_SCOPED_MEMORY char *image_path = cw_new_string("/proc/self/fd/%d", descriptor);
	return cw_dump_open_plain(image_path, CW_HS_ARCHIVE_BASE, settings, error);
}
