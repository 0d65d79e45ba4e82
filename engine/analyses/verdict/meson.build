engine_sources += files(
  'findings.c',
  'verdict.c',
)
