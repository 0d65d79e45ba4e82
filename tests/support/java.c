/* The `java` of tests/tools/i386-jdk. Debian's own names a dynamic linker that this machine need not have. */
#include <stdlib.h>

/* From the JDK's src/java.base/share/native/libjli/java.h. */
int JLI_Launch(int count, char **arguments, int own_count, const char **own_arguments, int path_count,
	       const char **paths, const char *full_version, const char *short_version, const char *program,
	       const char *launcher, unsigned char has_own_arguments, unsigned char expands_wildcards,
	       unsigned char is_windowed, int unused);

int main(int count, char **arguments)
{
	/* The tests' options for compressed pointers mean nothing to a 32-bit VM. */
	char **all = calloc(count + 2, sizeof *all);
	if (!all)
		return 1;

	all[0] = arguments[0];
	all[1] = "-XX:+IgnoreUnrecognizedVMOptions";
	for (int i = 1; i <= count; i++)
		all[i + 1] = arguments[i];

	int status = JLI_Launch(count + 1, all, 0, NULL, 0, NULL, "", "", "java", "openjdk", 0, 1, 0, 0);
	free(all);
	return status;
}
