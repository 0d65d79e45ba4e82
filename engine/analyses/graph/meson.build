engine_sources += files('check.c', 'dominators.c', 'idoms.c', 'leaks.c', 'marks.c', 'paths.c', 'referrers.c',
  'retained.c', 'wholeness.c')
