project('corewalk', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c17', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DCW_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wformat=2',
    '-Wno-format-nonliteral', '-Wno-missing-field-initializers', '-Wno-format-truncation', '-Wno-format-zero-length', '-mpopcnt'),
  language: 'c')

subdir('engine')
subdir('themes')
subdir('tui')
# Declared here, so that the build leaves it at the top of its folder.
corewalk = executable('corewalk', link_whole: cli, dependencies: [engine, browser], install: true)
install_man('docs/corewalk.1')
install_data('tui/cli/completion.bash', rename: 'corewalk',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
subdir('tests')
