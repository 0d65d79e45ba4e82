engine_sources += files('blocks.c', 'buffers.c', 'hex_lines.c', 'holders.c', 'indexes.c', 'loading.c', 'owners.c',
  'places.c', 'raw_referrers.c', 'records.c', 'whatis.c')
