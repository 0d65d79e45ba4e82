engine_sources += files('backtraces.c', 'classes.c', 'declared.c', 'edge_reader.c', 'edges.c', 'facts.c',
  'inspector.c', 'instances.c', 'inventory.c', 'layout.c', 'model.c', 'names.c', 'numbering.c', 'objects.c',
  'outside.c', 'properties.c', 'roots.c', 'scan.c', 'strings.c', 'subtypes.c', 'threads.c', 'traits.c')
