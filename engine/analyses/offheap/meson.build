engine_sources += files('groups.c', 'index.c', 'java.c', 'listing.c', 'netty.c', 'objects.c', 'offheap.c', 'reach.c',
  'roots.c', 'samples.c')
