engine_sources += files('call_sites.c', 'code_cache.c', 'collector_tables.c', 'metaspace.c', 'metaspace_chunks.c',
  'reservations.c', 'tracking.c')
