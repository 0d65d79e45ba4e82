/*
 * snapshot PROGRAM [ARGUMENT...]: runs a program and takes cores of it on demand, far faster than gdb does.
 *
 * Each line of input is "MILLISECONDS PATH". The program runs for that much processor time, is stopped, and is saved at
 * PATH; then "taken" is printed. It stays stopped until the next line, and is killed when the input ends. Its own
 * output goes to standard error.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"

int main(int count, char **arguments)
{
	if (count < 2)
		errx(2, "usage: snapshot PROGRAM [ARGUMENT...]");
	start_child(arguments + 1, open("/dev/null", O_RDONLY), STDERR_FILENO);

	for (char line[PATH_MAX]; fgets(line, sizeof line, stdin);) {
		char *path;
		line[strcspn(line, "\n")] = 0;
		run_for(strtol(line, &path, 10));
		write_core(path + strspn(path, " "));
		puts("taken");
		fflush(stdout);
	}
	end_child();
	return 0;
}
