/*
 * The program and its libraries, from the list that the dynamic linker keeps for debuggers. It stands in for the
 * NT_FILE note, which the kernel leaves out once it would take 4 MiB (Linux, fs/binfmt_elf.c, fill_files_note).
 */
#include "dump/elf_image.h"
#include "dump/private.h"

/* The words that start struct r_debug and struct link_map, in glibc's <link.h>. musl has the same. */
enum { DEBUG_FIRST_LINK = 1 };
enum { LINK_BIAS, LINK_NAME, LINK_DYNAMIC, LINK_NEXT };

enum { LONGEST_PATH = 4096, MOST_LIBRARIES = 1 << 14 };

static uint64_t word_of(const struct cw_dump *dump, uint64_t structure, unsigned index, struct cw_fault *fault)
{
	return cw_read_word(dump, structure + index * dump->word_size, fault);
}

/* The nearest image that starts at or below `addr`. The kernel saves the first page of each, for its build id. */
static bool find_image_below(const struct cw_dump *dump, uint64_t addr, struct cw_elf_image *image)
{
	enum { MOST_MAPPINGS_OF_AN_IMAGE = 64 };
	const struct cw_segment *holder = cw_dump_segment_at(dump, addr);
	size_t reach = holder ? CW_MIN(holder - dump->segments + 1, MOST_MAPPINGS_OF_AN_IMAGE) : 0;

	for (size_t back = 0; back < reach; back++) {
		uint64_t low = (holder - back)->low;
		char magic[SELFMAG];
		struct cw_elf_part part;

		if (!cw_read(dump, low, magic, sizeof magic, CW_IGNORE_FAULT) || memcmp(magic, ELFMAG, SELFMAG) != 0)
			continue;

		/* A small file has its first page mapped again, with its data: that copy puts every part too high. */
		*image = cw_elf_image_at(dump, low, CW_IGNORE_FAULT);
		for (uint64_t i = 0; cw_elf_image_part(image, i, &part); i++)
			if (part.type == PT_DYNAMIC && part.addr == addr)
				return true;
		if (image->headers == addr)
			return true;
	}
	return false;
}

/* Adds what NT_FILE would have said of the image. */
static void add_ranges(struct cw_dump *dump, const struct cw_elf_image *image, const char *path)
{
	uint64_t page_size = cw_page_size(dump);
	struct cw_elf_part part;

	for (uint64_t i = 0; cw_elf_image_part(image, i, &part); i++) {
		uint64_t size = CW_MIN(part.file_size, part.memory_size);
		struct cw_file_range range = {
			.low = part.addr & -page_size,
			.high = CW_ALIGN_UP(part.addr + size, page_size),
			.offset = part.file_offset & -page_size,
			.path = path,
		};

		if (part.type == PT_LOAD && size)
			cw_core_add_file_range(dump, range);
	}
}

static bool is_in_vdso(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);
	uint64_t vdso;

	return segment && cw_dump_auxv(dump, AT_SYSINFO_EHDR, &vdso) && segment->low == vdso;
}

/* The dynamic linker's own name lies in the program's constants, so it may need a file that is not here. */
static const char *read_path(struct cw_dump *dump, uint64_t link, struct cw_fault *fault)
{
	uint64_t name = word_of(dump, link, LINK_NAME, fault), linkers_bias;
	struct cw_fault own = {0};
	const char *path = cw_read_string(dump, name, LONGEST_PATH, &dump->private->arena, &own);

	if (path)
		return path;
	if (cw_dump_auxv(dump, AT_BASE, &linkers_bias) && word_of(dump, link, LINK_BIAS, fault) == linkers_bias)
		return "[dynamic linker]";

	cw_fail_like(fault, &own);
	return NULL;
}

static void add_library(struct cw_dump *dump, uint64_t link, uint64_t programs_dynamic, struct cw_fault *fault)
{
	uint64_t dynamic = word_of(dump, link, LINK_DYNAMIC, fault);
	struct cw_elf_image image;

	/* These two are on the list as well, with names that are no paths, and that the core may not have saved. */
	if (dynamic == programs_dynamic || is_in_vdso(dump, dynamic))
		return;

	const char *path = read_path(dump, link, fault);
	if (path && find_image_below(dump, dynamic, &image))
		add_ranges(dump, &image, path);
	else
		cw_fail(fault, CW_FAULT_NOT_SAVED, word_of(dump, link, LINK_BIAS, fault), path);
}

/* False if any library may have been missed. */
static bool add_libraries(struct cw_dump *dump, const struct cw_elf_image *program)
{
	static const char where[] = "list of libraries";
	uint64_t dynamic = cw_elf_image_find(program, PT_DYNAMIC);
	uint64_t earlier_damage = dump->damage.count;
	struct cw_fault fault = {0};

	uint64_t debug = dynamic ? cw_elf_dynamic_value(dump, dynamic, DT_DEBUG, &fault) : 0;
	uint64_t link = debug ? word_of(dump, debug, DEBUG_FIRST_LINK, &fault) : 0;

	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	for (; link; link = word_of(dump, link, LINK_NEXT, &fault)) {
		struct cw_fault own = {0};

		if (seen.count == MOST_LIBRARIES || !cw_table_visit(&seen, link)) {
			cw_fail(&fault, CW_FAULT_CORRUPT, link, "the list has no end");
			break;
		}
		add_library(dump, link, dynamic, &own);
		cw_damage_note(&dump->damage, where, &own);
	}

	cw_damage_note(&dump->damage, where, &fault);
	return debug && dump->damage.count == earlier_damage;
}

void cw_core_follow_link_map(struct cw_dump *dump)
{
	uint64_t headers, name;
	struct cw_elf_image program;

	if (!cw_dump_auxv(dump, AT_PHDR, &headers) || !find_image_below(dump, headers, &program))
		return;

	/* The name that was given to execve lies at the top of the first stack, which a cut takes first. */
	const char *path = NULL;
	if (cw_dump_auxv(dump, AT_EXECFN, &name))
		path = cw_read_string(dump, name, LONGEST_PATH, &dump->private->arena, CW_IGNORE_FAULT);
	add_ranges(dump, &program, path ? path : dump->program);

	/* Once it is named, the program's file can lend what the core left out. */
	cw_segments_name(dump);
	if (!dump->private->lacks_memory)
		dump->names_all_libraries = add_libraries(dump, &program);

	/* What was learnt of files points at segments, which are about to be named anew. */
	cw_mapped_files_close(dump);
}
