engine_sources += files('classes.c', 'hprof.c', 'objects.c', 'output.c', 'redaction.c', 'roots.c', 'unnamed.c')
