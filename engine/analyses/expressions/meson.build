engine_sources += files('functions.c', 'lookup.c', 'members.c', 'operators.c', 'parser.c', 'values.c')
