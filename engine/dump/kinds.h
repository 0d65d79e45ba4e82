/* What a file is, by its first bytes. Names are never trusted. */
#ifndef CW_DUMP_KINDS_H
#define CW_DUMP_KINDS_H

#include <stdbool.h>

enum cw_file_kind {
	CW_FILE_CORE,
	CW_FILE_PACKED,
	CW_FILE_UNKNOWN,
	CW_FILE_EMPTY,
	CW_FILE_EXECUTABLE,
	CW_FILE_CDS,
	CW_FILE_BIG_ENDIAN_CDS,
	CW_FILE_HPROF,
	CW_FILE_PHD,
	CW_FILE_JAVACORE,
	CW_FILE_HS_ERR,
	CW_FILE_MINIDUMP,
	CW_FILE_MACH_O,
	CW_FILE_AIX,
	CW_FILE_CLASS,
	CW_FILE_RECORDING,
	CW_FILE_APPORT,
};

enum cw_file_kind cw_file_kind(int descriptor);
/* Whether it is a dump or a crash report, but no ELF core. */
bool cw_file_kind_is_other_dump(enum cw_file_kind kind);
/* To follow "NAME is ": what it is, and how to get a core instead. */
const char *cw_file_kind_words(enum cw_file_kind kind);

/* A list of a VM's objects. cw_dump_open gives one as a single segment, at CW_FILE_BASE. */
static inline bool cw_is_heap_file_kind(enum cw_file_kind kind)
{
	return kind == CW_FILE_HPROF || kind == CW_FILE_PHD;
}

struct cw_dump;
/* What was opened, once it was unpacked. */
enum cw_file_kind cw_dump_kind(const struct cw_dump *dump);

#endif
