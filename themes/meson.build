# Built into the program, and installed as examples to copy.
built_in = ''
foreach name : ['dark', 'light', 'colour-blind', 'mono']
  built_in += '{"@0@", "@1@"}, '.format(name, fs.read(name + '.ini').replace('\n', '\\n'))
  install_data(name + '.ini', install_dir: get_option('datadir') / 'corewalk' / 'themes')
endforeach
themes_header = configure_file(output: 'built_in_themes.h', configuration: {'BUILT_IN_THEMES': built_in})
themes_include = include_directories('.')
