engine_sources += files('allocations.c', 'areas.c', 'structures.c')
