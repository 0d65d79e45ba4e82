#include "dump/elf_file.h"

#include <stdio.h>

Elf *cw_elf_open(const struct cw_mapping *file)
{
	elf_version(EV_CURRENT);
	return file ? elf_begin(file->descriptor, ELF_C_READ, NULL) : NULL;
}

void cw_elf_close(Elf **elf)
{
	elf_end(*elf);
}

Elf_Scn *cw_elf_section(Elf *elf, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;

	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		GElf_Shdr header;
		bool has_bytes = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS;
		const char *own_name = has_bytes ? elf_strptr(elf, names, header.sh_name) : NULL;

		if (own_name && strcmp(own_name, name) == 0)
			return section;
	}
	return NULL;
}

Elf_Data *cw_elf_section_bytes(Elf *elf, const char *name)
{
	Elf_Scn *section = cw_elf_section(elf, name);
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header))
		return NULL;
	if (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return NULL;
	return elf_getdata(section, NULL);
}

struct cw_build_id cw_build_id_from_bytes(const uint8_t *bytes, size_t size)
{
	struct cw_build_id id = {""};

	for (size_t i = 0; size <= CW_LONGEST_BUILD_ID && i < size; i++)
		snprintf(id.text + 2 * i, 3, "%02x", bytes[i]);
	return id;
}

struct cw_build_id cw_elf_build_id(Elf *elf)
{
	Elf_Data *data = cw_elf_section_bytes(elf, ".note.gnu.build-id");
	GElf_Nhdr note;
	size_t name_at, id_at;

	if (!data || !gelf_getnote(data, 0, &note, &name_at, &id_at))
		return (struct cw_build_id){""};
	return cw_build_id_from_bytes((const uint8_t *)data->d_buf + id_at, note.n_descsz);
}
