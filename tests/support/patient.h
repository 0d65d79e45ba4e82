/* A private copy of a core, to damage and to mend again. */
#ifndef TESTS_SUPPORT_PATIENT_H
#define TESTS_SUPPORT_PATIENT_H

#include "session/session.h"

struct patient {
	char path[64];
	int descriptor;
	struct cw_session *healthy; /* on the original */
	CW_VECTOR(struct wound {
		uint64_t offset;
		size_t size;
		uint8_t *before;
	}) wounds;
};

/* The copy lives in memory. False if the core cannot be opened. */
bool patient_admit(struct patient *patient, const char *core);
void patient_discharge(struct patient *patient);
/* Overwrites bytes by their address, as far as the core has them. */
void patient_write(struct patient *patient, uint64_t addr, const void *bytes, size_t size);
void patient_mend(struct patient *patient);

#endif
