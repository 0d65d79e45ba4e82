engine_sources += files('frames.c', 'locks.c', 'stacks.c', 'threads.c')
