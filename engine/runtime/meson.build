foreach name : ['runtime.c', 'classes.c', 'heap.c', 'memory.c', 'anatomy.c', 'slots.c', 'threads.c', 'objects.c', 'strings.c']
  if fs.exists(name)
    engine_sources += files(name)
  endif
endforeach
