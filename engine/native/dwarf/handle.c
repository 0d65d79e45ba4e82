/* Opening and closing a file with libdwarf. */
#include <fcntl.h>

#include "native/dwarf/private.h"

/* With a handler in place, a failing call returns its status; without one, libdwarf aborts. */
static void ignore_error(Dwarf_Error error, Dwarf_Ptr dwarf)
{
	dwarf_dealloc_error(((struct cw_dwarf *)dwarf)->debug, error);
}

static bool start(struct cw_dwarf *dwarf)
{
	Dwarf_Error error = NULL;

#if CW_HAS_NEW_LIBDWARF
	int outcome = dwarf_init_b(dwarf->descriptor, DW_GROUPNUMBER_ANY, ignore_error, dwarf, &dwarf->debug, &error);
#else
	int outcome = dwarf_init_b(dwarf->descriptor, DW_DLC_READ, DW_GROUPNUMBER_ANY, ignore_error, dwarf,
				   &dwarf->debug, &error);
#endif
	if (error)
		dwarf_dealloc_error(NULL, error);
	return outcome == DW_DLV_OK;
}

struct cw_dwarf *cw_dwarf_open_descriptor(int descriptor)
{
	int duplicate = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);

	if (duplicate < 0)
		return NULL;

	struct cw_dwarf *dwarf = cw_alloc(1, sizeof *dwarf);
	dwarf->descriptor = duplicate;
	if (start(dwarf))
		return dwarf;

	close(duplicate);
	free(dwarf);
	return NULL;
}

struct cw_dwarf *cw_dwarf_open(const char *path)
{
	CW_SCOPED_DESCRIPTOR int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	return cw_dwarf_open_descriptor(descriptor);
}

void cw_dwarf_add_shared_file(struct cw_dwarf *dwarf, const char *path)
{
	dwarf->shared = cw_dwarf_open(path);
	if (!dwarf->shared)
		return;

	dwarf->shared->offset_mark = CW_IN_SHARED_FILE;
	/* libdwarf then finds the shared strings by itself, but not the shared entries. */
	dwarf_set_tied_dbg(dwarf->debug, dwarf->shared->debug, NULL);
}

const Elf_Data *cw_dwarf_section(struct cw_dwarf *dwarf, const char *name, const Elf_Data **kept)
{
	if (!dwarf->elf)
		dwarf->elf = elf_begin(dwarf->descriptor, ELF_C_READ, NULL);
	if (!*kept)
		*kept = cw_elf_section_bytes(dwarf->elf, name);
	return *kept && (*kept)->d_buf ? *kept : NULL;
}

bool cw_dwarf_is_swapped(const struct cw_dwarf *dwarf)
{
	bool is_big_endian = elf_getident(dwarf->elf, NULL)[EI_DATA] == ELFDATA2MSB;

	return is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

void cw_dwarf_close(struct cw_dwarf *dwarf)
{
	if (!dwarf)
		return;

	for (struct cw_frame_table *table = dwarf->frames; table < dwarf->frames + CW_FRAME_SECTION_COUNT; table++)
		if (table->fdes)
			dwarf_dealloc_fde_cie_list(dwarf->debug, table->cies, table->cie_count, table->fdes,
						   table->fde_count);
#if CW_HAS_NEW_LIBDWARF
	dwarf_finish(dwarf->debug);
#else
	dwarf_finish(dwarf->debug, NULL);
#endif
	cw_dwarf_close(dwarf->shared);
	elf_end(dwarf->elf);

	CW_VECTOR_DEINIT(&dwarf->units);
	cw_table_deinit(&dwarf->places);
	cw_table_deinit(&dwarf->scopes);
	cw_table_deinit(&dwarf->variables);
	cw_table_deinit(&dwarf->functions);
	cw_arena_deinit(&dwarf->arena);
	close(dwarf->descriptor);
	free(dwarf);
}
