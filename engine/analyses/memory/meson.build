engine_sources += files('allocations.c', 'coverage.c', 'layout.c', 'stacks.c', 'touched.c', 'usage.c')
