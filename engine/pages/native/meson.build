engine_sources += files('allocations.c', 'blocks.c', 'malloc.c', 'disassemble.c', 'mappings.c', 'native_memory.c', 'records.c')
