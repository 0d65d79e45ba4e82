/* Which names a release of the JDK is known to export. */
#include "hotspot/hotspot.h"

/* Up to JDK 8 the VM had numbers of its own, and only JDK_Version has the JDK's (runtime/java.hpp). */
unsigned cw_hs_release(const struct cw_hs *hs, struct cw_fault *fault)
{
	struct cw_ptr version = cw_ptr_static(hs->types, "JDK_Version", "_current");
	if (cw_ptr_has(version, "_major"))
		return cw_ptr_get(version, "_major", fault);

	/* Only a VM that counts as the JDK does has that member. */
	if (!cw_member_find(hs->types, "Abstract_VM_Version", "_vm_security_version").field)
		return cw_fail(fault, CW_FAULT_NO_FIELD, 0, "_current->_major|_vm_security_version");
	return cw_hs_static(hs, "Abstract_VM_Version", "_vm_major_version", fault);
}

bool cw_hs_is_release(const struct cw_hs *hs, struct cw_hs_releases releases)
{
	unsigned release = cw_hs_release(hs, CW_IGNORE_FAULT);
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
