engine_sources += files(
  'crash.c',
  'culprits.c',
  'findings.c',
  'growth.c',
  'hangs.c',
  'shortage.c',
  'thread_leak.c',
  'verdict.c',
)
engine_sources += files('native_memory.c')
