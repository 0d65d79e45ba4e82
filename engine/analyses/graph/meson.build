engine_sources += files('check.c', 'dominators.c', 'edges.c', 'idoms.c', 'leaks.c', 'numbering.c', 'paths.c',
  'referrers.c', 'retained.c')
