engine_sources += files('cache.c', 'core.c', 'dump.c', 'kinds.c', 'mapped_files.c', 'mapping.c', 'notes.c',
  'reader.c', 'scan.c', 'unpack.c')
