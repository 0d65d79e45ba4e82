engine_sources += files('operations.c', 'processor.c', 'step.c')
