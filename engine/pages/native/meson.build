engine_sources += files('blocks.c', 'malloc.c', 'mappings.c', 'native_memory.c', 'records.c')
