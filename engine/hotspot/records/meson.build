engine_sources += files('counters.c', 'events.c')
