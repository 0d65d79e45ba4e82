#include "dump/kinds.h"

#include <archive.h>
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "dump/unpack.h"

static const struct signature {
	enum cw_file_kind kind;
	int offset; /* -1 for anywhere near the start */
	const char *bytes;
} signatures[] = {
	{CW_FILE_HPROF, 0, "JAVA PROFILE 1.0"},
	{CW_FILE_PHD, 2, "portable heap dump"},
	{CW_FILE_JAVACORE, -1, "0SECTION       TITLE"},
	{CW_FILE_HS_ERR, -1, "has been detected by the Java Runtime"},
	{CW_FILE_HS_ERR, -1, "insufficient memory for the Java Runtime"},
	{CW_FILE_MINIDUMP, 0, "MDMP"},
	{CW_FILE_MACH_O, 0, "\xcf\xfa\xed\xfe"},
	{CW_FILE_MACH_O, 0, "\xce\xfa\xed\xfe"},
	{CW_FILE_AIX, 4, "\x0f\xee\xdd\xb1"},
	{CW_FILE_AIX, 4, "\x0f\xee\xdd\xb2"},
	{CW_FILE_CLASS, 0, "\xca\xfe\xba\xbe"},
	{CW_FILE_CDS, 0, "\xa2\xab\x0b\xf0"},
	{CW_FILE_CDS, 0, "\xa8\xab\x0b\xf0"},
	{CW_FILE_RECORDING, 0, "FLR"},
	{CW_FILE_APPORT, 0, "ProblemType: Crash"},
};

static bool is_packed(const unsigned char *head, size_t size)
{
	struct archive *archive = cw_archive_create();
	struct archive_entry *entry;
	/* Only a filter or a format that knew the file can fail on so short a piece of it. */
	bool is_known = archive_read_open_memory(archive, head, size) != ARCHIVE_OK ||
			archive_filter_count(archive) > 1 || archive_read_next_header(archive, &entry) < ARCHIVE_WARN ||
			archive_format(archive) != ARCHIVE_FORMAT_RAW;
	archive_read_free(archive);
	return is_known;
}

enum cw_file_kind cw_file_kind(int descriptor)
{
	unsigned char head[4096] = {0};
	ssize_t size = pread(descriptor, head, sizeof head, 0);
	if (size <= 0)
		return CW_FILE_EMPTY;
	if (memcmp(head, ELFMAG, SELFMAG) == 0)
		return size < EI_NIDENT + 2 || head[EI_NIDENT + (head[EI_DATA] == ELFDATA2MSB)] == ET_CORE
			       ? CW_FILE_CORE
			       : CW_FILE_EXECUTABLE;
	/* A tar file may end with zeroes, but one that starts with them holds nothing. */
	if ((head[0] || memcmp(head, head + 1, 511) != 0) && is_packed(head, size))
		return CW_FILE_PACKED;
	for (const struct signature *known = signatures; known < signatures + CW_COUNT(signatures); known++) {
		size_t length = strlen(known->bytes);
		if (known->offset < 0 ? memmem(head, size, known->bytes, length) != NULL
				      : memcmp(head + known->offset, known->bytes, length) == 0)
			return known->kind;
	}
	return CW_FILE_UNKNOWN;
}

const char *cw_file_kind_words(enum cw_file_kind kind)
{
	static const char *const words[] = {
		[CW_FILE_CORE] = "an ELF core",
		[CW_FILE_PACKED] = "an archive",
		[CW_FILE_UNKNOWN] = "not a core: it starts with neither an ELF header nor that of a zstd, gzip, xz, "
				    "lz4, bzip2, zip or tar file",
		[CW_FILE_EMPTY] = "empty: if a crash left it, the disk was full or `ulimit -c` was 0",
		[CW_FILE_EXECUTABLE] =
			"an ELF executable or library, not a core: take one of the running process with `gcore PID`",
		[CW_FILE_CDS] = "a CDS archive, which opens only as a plain file: unpack it first",
		[CW_FILE_HPROF] = "an HPROF heap dump, not a core: open it with Eclipse MAT or VisualVM, or take a "
				  "core with `gcore PID`",
		[CW_FILE_PHD] = "an OpenJ9 portable heap dump (PHD), not a core: take one with `jcmd PID Dump.system`",
		[CW_FILE_JAVACORE] = "an OpenJ9 javacore, a text report: look for core.*.dmp beside it, or run `jcmd "
				     "PID Dump.system`",
		[CW_FILE_HS_ERR] = "a HotSpot error report (hs_err), not a core: it says where the core went; run with "
				   "`ulimit -c unlimited` to get one",
		[CW_FILE_MINIDUMP] = "a Windows minidump: only Linux ELF cores can be read, so use WinDbg, or take a "
				     "core on Linux with `gcore PID`",
		[CW_FILE_MACH_O] = "a macOS Mach-O file: only Linux ELF cores can be read, so use lldb, or take a core "
				   "on Linux with `gcore PID`",
		[CW_FILE_AIX] = "an AIX core: only Linux ELF cores can be read, so use jdmpview, or take a core on "
				"Linux with `gcore PID`",
		[CW_FILE_CLASS] =
			"a Java class file, not a core: read it with javap, or take a core of the JVM with `gcore PID`",
		[CW_FILE_RECORDING] =
			"a flight recording, not a core: read it with `jfr print`, or take a core with `gcore PID`",
		[CW_FILE_APPORT] = "an apport crash report: `apport-unpack` takes the core out of it, as CoreDump",
	};
	return words[kind];
}
