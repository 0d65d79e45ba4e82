engine_sources += files('allocations.c', 'block_path.c', 'blocks.c', 'disassemble.c', 'malloc.c', 'mappings.c',
  'native_memory.c', 'offheap.c', 'records.c')
