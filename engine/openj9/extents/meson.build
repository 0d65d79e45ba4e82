engine_sources += files('allocations.c', 'areas.c', 'commitments.c', 'shared_cache.c', 'structures.c')
