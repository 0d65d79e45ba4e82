engine_sources += files('decode.c', 'effects.c', 'i386.c', 'lookahead.c', 'operations.c', 'processor.c')
