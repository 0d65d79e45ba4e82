engine_sources += files('allocators.c', 'arenas.c', 'blocks.c', 'check.c', 'chunks.c', 'lists.c', 'malloc.c', 'mapped.c')
