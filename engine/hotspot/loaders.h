/* The loader that each ClassLoaderData stands for, while the classes are being read. */
#ifndef CW_HOTSPOT_LOADERS_H
#define CW_HOTSPOT_LOADERS_H

#include "hotspot/hotspot.h"

/* Starts as `{.hs = ..., .classes = ...}`. The loaders themselves belong to `classes`, and outlive it. */
struct cw_hs_loaders {
	const struct cw_hs *hs;
	struct cw_classes *classes;
	struct cw_table by_data, by_object; /* by ClassLoaderData, and by java.lang.ClassLoader */
};
void cw_hs_loaders_deinit(struct cw_hs_loaders *loaders);

/* Adds it to the classes if it is new. Never NULL: what cannot be read goes to their `damage`. */
const struct cw_loader *cw_hs_loader_of(struct cw_hs_loaders *loaders, uint64_t loader_data);
/* Ask once, after the VM's list has been read. If it was not among those, one is added with no address. */
const struct cw_loader *cw_hs_bootstrap_loader(struct cw_hs_loaders *loaders);

/* Whether a ClassLoaderData is dead, though the VM still lists it. */
bool cw_hs_is_being_unloaded(const struct cw_hs *hs, uint64_t loader_data);

#endif
