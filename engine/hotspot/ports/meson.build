engine_sources += files('linked.c', 'ports.c')
engine_sources += files('x86.c', 'x86_running.c')
