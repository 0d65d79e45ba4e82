engine_sources += files('chained.c', 'chained_running.c', 'ppc64.c', 's390x.c')
engine_sources += files('linked.c', 'linked_running.c', 'ports.c')
engine_sources += files('aarch64.c')
engine_sources += files('x86.c')
