engine_sources += files('layout.c', 'legend.c', 'map.c', 'svg.c')
