engine_sources += files('buffers.c', 'coverage.c', 'hex_lines.c', 'holders.c', 'indexes.c', 'loading.c', 'owners.c',
  'places.c', 'raw_referrers.c', 'records.c', 'usage.c', 'whatis.c')
