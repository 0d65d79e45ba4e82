engine_sources += files('heap_file.c', 'layout.c', 'legend.c', 'map.c', 'svg.c')
