engine_sources += files('archive_file.c', 'attach.c', 'cds.c', 'classes.c', 'facts.c', 'fields.c', 'flags.c',
  'heap.c', 'library_image.c', 'memory.c', 'references.c', 'regions.c', 'releases.c', 'structs.c', 'values.c')
