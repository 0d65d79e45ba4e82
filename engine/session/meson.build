engine_sources += files('session.c')
