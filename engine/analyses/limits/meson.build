engine_sources += files('buffer_holders.c', 'buffers.c', 'ended_threads.c', 'errors.c', 'families.c', 'gauges.c',
  'recorded.c', 'recursion.c', 'shortage.c', 'weighing.c')
