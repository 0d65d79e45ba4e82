engine_sources += files('branches.c', 'buffers.c', 'classes.c', 'fields.c', 'gathering.c', 'growth.c', 'holders.c',
  'items.c', 'loaders.c', 'map_keys.c', 'memory.c', 'ownership.c', 'pairing.c', 'risen.c', 'stable_names.c', 'threads.c')
