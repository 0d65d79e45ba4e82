engine_sources += files('decode.c', 'effects.c', 'lookahead.c', 'operations.c', 'processor.c')
