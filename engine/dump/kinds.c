#include "dump/kinds.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "dump/extract.h"

enum { HEAD_BYTES = 4096, ANYWHERE = -1 };

static const struct signature {
	enum cw_file_kind kind;
	int offset; /* or ANYWHERE in the head */
	const char *bytes;
} signatures[] = {
	{CW_FILE_HPROF, 0, "JAVA PROFILE 1.0"},
	{CW_FILE_PHD, 2, "portable heap dump"},
	{CW_FILE_JAVACORE, ANYWHERE, "0SECTION       TITLE"},
	{CW_FILE_HS_ERR, ANYWHERE, "has been detected by the Java Runtime"},
	{CW_FILE_HS_ERR, ANYWHERE, "insufficient memory for the Java Runtime"},
	{CW_FILE_MINIDUMP, 0, "MDMP"},
	{CW_FILE_MACH_O, 0, "\xcf\xfa\xed\xfe"},
	{CW_FILE_MACH_O, 0, "\xce\xfa\xed\xfe"},
	{CW_FILE_AIX, 4, "\x0f\xee\xdd\xb1"},
	{CW_FILE_AIX, 4, "\x0f\xee\xdd\xb2"},
	{CW_FILE_CLASS, 0, "\xca\xfe\xba\xbe"},
	{CW_FILE_CDS, 0, "\xa2\xab\x0b\xf0"},
	{CW_FILE_CDS, 0, "\xa8\xab\x0b\xf0"},
	{CW_FILE_BIG_ENDIAN_CDS, 0, "\xf0\x0b\xab\xa2"},
	{CW_FILE_BIG_ENDIAN_CDS, 0, "\xf0\x0b\xab\xa8"},
	{CW_FILE_RECORDING, 0, "FLR"},
	{CW_FILE_APPORT, 0, "ProblemType: Crash"},
};

/* One that is too short to say is taken for a core that was cut off. */
static enum cw_file_kind kind_of_elf(const uint8_t *head, size_t size)
{
	enum { TYPE_AT = offsetof(Elf64_Ehdr, e_type) };
	uint8_t low_byte_of_type = head[EI_DATA] == ELFDATA2MSB ? head[TYPE_AT + 1] : head[TYPE_AT];

	return size < TYPE_AT + sizeof(Elf64_Half) || low_byte_of_type == ET_CORE ? CW_FILE_CORE : CW_FILE_EXECUTABLE;
}

static bool has_signature(const uint8_t *head, size_t size, const struct signature *signature)
{
	size_t length = strlen(signature->bytes);

	if (signature->offset == ANYWHERE)
		return memmem(head, size, signature->bytes, length);
	return memcmp(head + signature->offset, signature->bytes, length) == 0;
}

enum cw_file_kind cw_file_kind(int descriptor)
{
	enum { TAR_BLOCK_BYTES = 512 };
	uint8_t head[HEAD_BYTES] = {0};
	ssize_t size = pread(descriptor, head, sizeof head, 0);

	if (size <= 0)
		return CW_FILE_EMPTY;
	if (memcmp(head, ELFMAG, SELFMAG) == 0)
		return kind_of_elf(head, size);

	/* A tar file ends with zeroes, so libarchive takes any file that starts with them for an empty one. */
	bool starts_blank = !head[0] && memcmp(head, head + 1, TAR_BLOCK_BYTES - 1) == 0;
	if (!starts_blank && cw_is_packed(head, size))
		return CW_FILE_PACKED;

	for (size_t i = 0; i < CW_COUNT(signatures); i++)
		if (has_signature(head, size, &signatures[i]))
			return signatures[i].kind;
	return CW_FILE_UNKNOWN;
}

bool cw_file_kind_is_other_dump(enum cw_file_kind kind)
{
	switch (kind) {
	case CW_FILE_HPROF:
	case CW_FILE_PHD:
	case CW_FILE_JAVACORE:
	case CW_FILE_HS_ERR:
	case CW_FILE_MINIDUMP:
	case CW_FILE_MACH_O:
	case CW_FILE_AIX:
	case CW_FILE_RECORDING:
	case CW_FILE_APPORT:
		return true;
	default:
		return false;
	}
}

const char *cw_file_kind_words(enum cw_file_kind kind)
{
	static const char *const words[] = {
		[CW_FILE_CORE] = "an ELF core",
		[CW_FILE_PACKED] = "an archive",
		[CW_FILE_UNKNOWN] = "not a core: it starts with neither an ELF header nor that of a zstd, gzip, xz, "
				    "lz4, bzip2, zip or tar file",
		[CW_FILE_EMPTY] = "empty: if a crash left it, the disk was full or `ulimit -c` was 0",
		[CW_FILE_EXECUTABLE] = "an ELF executable or library, not a core: take one of the running process with "
				       "`corewalk capture PID FILE`",
		[CW_FILE_CDS] = "a CDS archive, which opens only as a plain file: unpack it first",
		[CW_FILE_BIG_ENDIAN_CDS] = "a big-endian CDS archive, which is read only in a core that has it mapped",
		[CW_FILE_HPROF] = "an HPROF heap dump",
		[CW_FILE_PHD] = "an OpenJ9 portable heap dump (PHD)",
		[CW_FILE_JAVACORE] = "an OpenJ9 javacore, a text report: look for core.*.dmp beside it, or run `jcmd "
				     "PID Dump.system`",
		[CW_FILE_HS_ERR] = "a HotSpot error report (hs_err), not a core: it says where the core went; run with "
				   "`ulimit -c unlimited` to get one",
		[CW_FILE_MINIDUMP] = "a Windows minidump: only Linux ELF cores can be read, so use WinDbg, or take a "
				     "core on Linux with `corewalk capture PID FILE`",
		[CW_FILE_MACH_O] = "a macOS Mach-O file: only Linux ELF cores can be read, so use lldb, or take a core "
				   "on Linux with `corewalk capture PID FILE`",
		[CW_FILE_AIX] = "an AIX core: only Linux ELF cores can be read, so use jdmpview, or take a core on "
				"Linux with `corewalk capture PID FILE`",
		[CW_FILE_CLASS] = "a Java class file, not a core: read it with javap, or take a core of the JVM with "
				  "`corewalk capture PID FILE`",
		[CW_FILE_RECORDING] = "a flight recording, not a core: read it with `jfr print`, or take a core with "
				      "`corewalk capture PID FILE`",
		[CW_FILE_APPORT] = "an apport crash report: `apport-unpack` takes the core out of it, as CoreDump",
	};

	return words[kind];
}
