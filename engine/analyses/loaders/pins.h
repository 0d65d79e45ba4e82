/* What keeps each class loader from being unloaded. */
#ifndef CW_ANALYSES_LOADERS_PINS_H
#define CW_ANALYSES_LOADERS_PINS_H

#include "analyses/holders/holders.h"
#include "analyses/loaders/roster.h"

/*
 * The first object on the path to a loader that is the loader's own: an instance of one of its classes, such a class,
 * or else the loader itself. Its holder is the pin. 0 unless the loader is one that can be unloaded, and is held
 * strongly.
 */
uint64_t cw_pinned_through(const struct cw_paths *paths, const struct cw_loader *loader);

#endif
