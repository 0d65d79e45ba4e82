#include "support/patient.h"

#include <sys/mman.h>
#include <unistd.h>

static void check(bool is_done)
{
	if (!is_done)
		abort();
}

bool patient_admit(struct patient *patient, const char *core)
{
	*patient = (struct patient){.descriptor = memfd_create("patient", 0), .healthy = cw_open(core, NULL, NULL)};
	FILE *original = fopen(core, "r");
	if (!patient->healthy || !original)
		return false;
	static uint8_t block[1 << 16], zeroes[sizeof block];
	off_t at = 0;
	for (size_t size; (size = fread(block, 1, sizeof block, original)); at += (off_t)size)
		check(memcmp(block, zeroes, size) == 0 || pwrite(patient->descriptor, block, size, at) > 0);
	check(ftruncate(patient->descriptor, at) == 0);
	fclose(original);
	snprintf(patient->path, sizeof patient->path, "/proc/self/fd/%d", patient->descriptor);
	return true;
}

void patient_discharge(struct patient *patient)
{
	patient_mend(patient);
	CW_VECTOR_DEINIT(&patient->wounds);
	cw_close(patient->healthy);
	close(patient->descriptor);
}

void patient_write(struct patient *patient, uint64_t addr, const void *bytes, size_t size)
{
	const struct cw_segment *segment = cw_dump_segment_at(patient->healthy->dump, addr);
	if (!segment || addr - segment->low >= segment->saved)
		return;
	struct wound wound = {segment->core_offset + addr - segment->low,
			      CW_MIN(size, segment->low + segment->saved - addr), cw_alloc(size, 1)};
	check(pread(patient->descriptor, wound.before, wound.size, (off_t)wound.offset) >= 0);
	check(pwrite(patient->descriptor, bytes, wound.size, (off_t)wound.offset) >= 0);
	CW_PUSH(&patient->wounds, wound);
}

void patient_mend(struct patient *patient)
{
	while (patient->wounds.count) {
		struct wound *wound = &patient->wounds.items[--patient->wounds.count];
		check(pwrite(patient->descriptor, wound->before, wound->size, (off_t)wound->offset) >= 0);
		free(wound->before);
	}
}
