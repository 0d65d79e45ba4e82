engine_sources += files('groups.c', 'heap_file.c', 'layout.c', 'legend.c', 'map.c', 'sums.c', 'svg.c', 'words.c')
