engine_sources += files('frames.c', 'locks.c', 'stacks.c', 'summary.c', 'threads.c')
