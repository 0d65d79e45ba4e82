engine_sources += files('allocators.c', 'arenas.c', 'blocks.c', 'check.c', 'chunks.c', 'lists.c', 'malloc.c', 'mapped.c')
engine_sources += files('../../analyses/offheap/listing.c', '../../analyses/offheap/samples.c', '../../analyses/whatis/blocks.c')
