engine_sources += files('buffers.c', 'fillers.c', 'g1_regions.c', 'hands.c', 'heap.c', 'orphans.c', 'recovery.c',
  'references.c', 'regions.c', 'survey.c', 'walk.c', 'zgc_pages.c', 'zgc_references.c', 'zgc_roots.c')
