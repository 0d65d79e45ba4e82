engine_sources += files('cache.c', 'captured.c', 'core.c', 'dump.c', 'elf_file.c', 'elf_image.c', 'extract.c', 'index_cache.c',
  'kinds.c', 'link_map.c', 'mapped_files.c', 'mapping.c', 'notes.c', 'reader.c', 'scan.c', 'segments.c', 'unpack.c')
