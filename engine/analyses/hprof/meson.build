engine_sources += files('classes.c', 'hprof.c', 'objects.c', 'output.c', 'roots.c')
