engine_sources += files('decode.c', 'effects.c', 'lookahead.c', 'processor.c')
