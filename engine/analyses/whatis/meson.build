engine_sources += files('hex_lines.c', 'owners.c', 'places.c', 'whatis.c')
