engine_sources += files('debug_files.c', 'dwarf_calls.c', 'dwarf_index.c', 'dwarf_types.c', 'modules.c', 'native.c',
  'symbols.c', 'unwind.c')

# Debian 12's libdwarf has no pkg-config file.
libdwarf = dependency('libdwarf', required: false)
if not libdwarf.found()
  libdwarf = declare_dependency(dependencies: cc.find_library('dwarf'),
    compile_args: ['-isystem', '/usr/include/libdwarf'])
endif
engine_dependencies += [libdwarf, cc.find_library('iberty'), cc.find_library('dl', required: false)]
