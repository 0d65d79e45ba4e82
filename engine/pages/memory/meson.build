engine_sources += files('find.c', 'hex.c', 'map.c', 'print.c', 'type.c', 'whatis.c')
