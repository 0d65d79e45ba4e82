engine_sources += files('c_locals.c', 'frames.c', 'headings.c', 'locks.c', 'registers.c', 'slots.c', 'stacks.c', 'threads.c')
