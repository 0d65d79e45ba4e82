engine_sources += files('attach.c', 'blob.c', 'buffers.c', 'classes.c', 'collection.c', 'containers.c', 'facts.c',
  'fields.c', 'heap.c', 'limits.c', 'locks.c', 'object_model.c', 'regions.c', 'spellings.c')
