engine_sources += files('functions.c', 'lookup.c', 'operators.c', 'parser.c')
