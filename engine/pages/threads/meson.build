engine_sources += files('frames.c', 'headings.c', 'locks.c', 'registers.c', 'slots.c', 'stacks.c', 'threads.c')
