engine_sources += files('call_frames.c', 'cfi_expression.c', 'debug_files.c', 'debuginfod.c', 'dwarf_index.c',
  'dwarf_types.c', 'exports.c', 'frame_chain.c', 'module_types.c', 'modules.c',
  'native.c', 'stack_machine.c', 'start_block.c', 'symbols.c', 'unwind.c',
  'dwarf/call_sites.c', 'dwarf/entries.c', 'dwarf/frames.c', 'dwarf/handle.c', 'dwarf/location_lists.c',
  'dwarf/places.c', 'dwarf/scopes.c', 'dwarf/spelling.c', 'dwarf/variables.c')
subdir('locals')
subdir('malloc')

# Debian 12's libdwarf has no pkg-config file.
libdwarf = dependency('libdwarf', required: false)
if not libdwarf.found()
  libdwarf = declare_dependency(dependencies: cc.find_library('dwarf'),
    compile_args: ['-isystem', meson.get_external_property('sys_root', '') + '/usr/include/libdwarf'])
endif
engine_dependencies += [libdwarf, cc.find_library('iberty'), cc.find_library('dl', required: false)]
