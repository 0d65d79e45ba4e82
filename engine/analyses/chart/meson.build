engine_sources += files('boxes.c', 'chart.c', 'svg.c', 'words.c')
