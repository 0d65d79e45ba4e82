engine_sources += files('attach.c', 'blob.c', 'classes.c', 'containers.c', 'facts.c', 'fields.c', 'heap.c', 'locks.c',
  'memory.c', 'regions.c')
