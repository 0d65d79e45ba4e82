engine_sources += files('frames.c', 'locks.c', 'registers.c', 'slots.c', 'stacks.c', 'threads.c')
