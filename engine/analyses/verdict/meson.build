engine_sources += files(
  'crash.c',
  'culprits.c',
  'findings.c',
  'hangs.c',
  'shortage.c',
  'thread_leak.c',
  'verdict.c',
)
engine_sources += files(
  '../limits/buffer_holders.c',
  '../limits/buffers.c',
  '../limits/ended_threads.c',
  '../limits/errors.c',
  '../limits/families.c',
  '../limits/gauges.c',
  '../limits/recorded.c',
  '../limits/recursion.c',
  '../limits/shortage.c',
  '../limits/weighing.c',
)
