engine_sources += files('authors.c', 'holders.c', 'labels.c', 'root_labels.c', 'steps.c', 'tally.c')
