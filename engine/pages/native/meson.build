engine_sources += files('mappings.c', 'native_memory.c', 'records.c')
