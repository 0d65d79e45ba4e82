/* Which names a release of the JDK is known to export. */
#include "hotspot/hotspot.h"

/* 0 if the dump does not say. Up to JDK 8 the VM had numbers of its own, so JDK_Version comes first (runtime/java.hpp).
 */
static uint64_t release_of(const struct cw_hs *hs)
{
	uint64_t release = cw_ptr_get(cw_ptr_static(hs->types, "JDK_Version", "_current"), "_major", CW_IGNORE_FAULT);
	bool counts_like_the_jdk = cw_member_find(hs->types, "Abstract_VM_Version", "_vm_security_version").field;

	if (!release && counts_like_the_jdk)
		return cw_hs_static(hs, "Abstract_VM_Version", "_vm_major_version", CW_IGNORE_FAULT);
	return release;
}

bool cw_hs_is_release(const struct cw_hs *hs, struct cw_hs_releases releases)
{
	uint64_t release = release_of(hs);
	return release >= releases.first && release <= releases.last;
}

bool cw_hs_should_have(const struct cw_hs *hs, const char *type, const char *member, struct cw_hs_releases releases)
{
	return cw_member_find(hs->types, type, member).field || cw_hs_is_release(hs, releases);
}

uint64_t cw_hs_constant_or(const struct cw_hs *hs, const char *name, struct cw_hs_releases releases, uint64_t otherwise,
			   struct cw_fault *fault)
{
	int64_t value;

	if (cw_types_find_constant(hs->types, name, &value))
		return value;
	if (cw_hs_is_release(hs, releases))
		cw_fail(fault, CW_FAULT_NO_CONSTANT, 0, name);
	return otherwise;
}
