/* The tables of a libjvm.so that no process has loaded. Nothing in the library is run. */
#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dump/mapping.h"
#include "hotspot/cds.h"

enum { LARGEST_IMAGE = 1 << 30 };

struct image {
	uint8_t *bytes;
	uint64_t size;
};

static void store(struct image *image, uint64_t at, uint64_t value)
{
	if (at < image->size && image->size - at >= sizeof value)
		memcpy(image->bytes + at, &value, sizeof value);
}

static void load_segments(Elf *elf, const struct cw_mapping *file, struct image *image)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || segment.p_vaddr > LARGEST_IMAGE || segment.p_memsz > LARGEST_IMAGE ||
		    segment.p_offset > file->size)
			continue;
		if (!image->bytes)
			image->size = CW_MAX(image->size, segment.p_vaddr + segment.p_memsz);
		else
			memcpy(image->bytes + segment.p_vaddr, file->bytes + segment.p_offset,
			       CW_MIN(CW_MIN(segment.p_filesz, segment.p_memsz), file->size - segment.p_offset));
	}
}

/* Only those that add the load address to a constant, which are the ones that name no symbol. */
static void relocate(Elf *elf, struct image *image)
{
	GElf_Shdr header;
	GElf_Rela entry;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
					 ? elf_getdata(section, NULL)
					 : NULL;
		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (!GELF_R_SYM(entry.r_info))
				store(image, entry.r_offset, CW_HS_ARCHIVE_BASE + entry.r_addend);
	}
}

/* Since JDK 17 the offsets are zero in the file, and constructors fill them in with `movq $constant, address(%rip)`. */
static void replay_stores(Elf *elf, struct image *image)
{
	static const uint8_t opcode[] = {0x48, 0xc7, 0x05};
	enum { LENGTH = sizeof opcode + 8 };
	GElf_Phdr segment;
	uint64_t writable = image->size;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W)
			writable = CW_MIN(writable, segment.p_vaddr);
	const uint8_t *end = image->bytes + writable - CW_MIN(writable, LENGTH);
	for (const uint8_t *at = image->bytes; at < end && (at = memmem(at, end - at, opcode, sizeof opcode)); at++) {
		uint64_t target =
			at + LENGTH - image->bytes + cw_sign_extend(cw_load(at + sizeof opcode, 4, false), 32);
		if (target >= writable && target < image->size - 8 && !cw_load(image->bytes + target, 8, false))
			store(image, target, cw_load(at + sizeof opcode + 4, 4, false));
	}
}

struct cw_dump *cw_hs_open_library_image(const char *path, const struct cw_settings *settings, struct cw_error *error)
{
	struct cw_mapping *file = cw_mapping_open(path);
	elf_version(EV_CURRENT);
	Elf *elf = file ? elf_begin(file->descriptor, ELF_C_READ, NULL) : NULL;
	struct image image = {0};
	struct cw_dump *dump = NULL;
	if (elf && gelf_getclass(elf) == ELFCLASS64)
		load_segments(elf, file, &image);
	int descriptor = image.size > sizeof(Elf64_Ehdr) ? memfd_create("libjvm", MFD_CLOEXEC) : -1;
	if (descriptor >= 0 && ftruncate(descriptor, (off_t)image.size) == 0 &&
	    (image.bytes = mmap(NULL, image.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) != MAP_FAILED) {
		char name[64];
		load_segments(elf, file, &image);
		relocate(elf, &image);
		replay_stores(elf, &image);
		munmap(image.bytes, image.size);
		snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
		dump = cw_dump_open_plain(name, CW_HS_ARCHIVE_BASE, settings, error);
	} else {
		cw_error_set(error, CW_FAILED,
			     "cannot read %s, which lays out the archive (%s); name one with --libjvm FILE", path,
			     file && descriptor < 0 ? "not a 64-bit library" : strerror(errno));
	}
	if (descriptor >= 0)
		close(descriptor);
	elf_end(elf);
	cw_mapping_destroy(file);
	return dump;
}
