engine_sources += files('hex_lines.c', 'owners.c', 'patience.c', 'places.c', 'whatis.c')
