engine_sources += files('blocks.c', 'malloc.c', 'disassemble.c', 'mappings.c', 'native_memory.c', 'records.c')
