engine_sources += files('baseline.c', 'session.c')
