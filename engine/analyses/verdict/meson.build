engine_sources += files('crash.c', 'culprits.c', 'findings.c', 'growth.c', 'hangs.c', 'native_memory.c', 'shortage.c',
  'thread_leak.c', 'verdict.c')
