engine_sources += files('cause.c', 'code.c', 'compiled.c', 'locks.c', 'monitors.c', 'stack.c', 'threads.c')
