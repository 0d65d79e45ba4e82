/* replayer CORE RECORDING: for each line of input, does to CORE and answers what stepper.c did in that recording. */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "recording.h"

static int core = -1;

static void apply(const char *path, struct record record, const void *bytes)
{
	if (record.place == RECORD_ANSWER) {
		fwrite(bytes, 1, record.size, stdout);
	} else if (record.place == RECORD_NEW_CORE) {
		if (core >= 0)
			close(core);
		unlink(path);
		core = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
		if (core < 0 || ftruncate(core, *(const off_t *)bytes))
			err(1, "%s", path);
	} else if (pwrite(core, bytes, record.size, (off_t)record.place) != (ssize_t)record.size) {
		err(1, "%s", path);
	}
}

/* False if the recording has no more. */
static bool replay_step(const char *path, FILE *recording)
{
	for (struct record record; fread(&record, sizeof record, 1, recording) == 1;) {
		void *bytes = malloc(record.size);
		if (!bytes || fread(bytes, record.size, 1, recording) != 1)
			errx(1, "the recording is cut short");

		apply(path, record, bytes);
		free(bytes);
		if (record.place == RECORD_ANSWER)
			return true;
	}
	return false;
}

int main(int count, char **arguments)
{
	if (count != 3)
		errx(2, "usage: replayer CORE RECORDING");
	FILE *recording = fopen(arguments[2], "r");
	if (!recording)
		err(1, "%s", arguments[2]);

	for (char line[16]; fgets(line, sizeof line, stdin) && replay_step(arguments[1], recording);)
		fflush(stdout);
	fclose(recording);
	return 0;
}
