browser = declare_dependency()
if fs.exists('browser/meson.build')
  subdir('browser')
endif
if fs.exists('cli/meson.build')
  subdir('cli')
endif
