#include "recording.h"

#include <err.h>
#include <stdio.h>

static FILE *recording;

void start_recording(const char *path)
{
	recording = path ? fopen(path, "w") : NULL;
	if (path && !recording)
		err(1, "%s", path);
}

void record(uint64_t place, const void *bytes, uint64_t size)
{
	if (!recording)
		return;

	fwrite(&(struct record){.place = place, .size = size}, sizeof(struct record), 1, recording);
	fwrite(bytes, 1, size, recording);
}

void end_recording(void)
{
	if (recording && (ferror(recording) || fclose(recording)))
		err(1, "writing the recording");
}
