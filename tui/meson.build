tui_include = include_directories('.')
subdir('browser')
subdir('cli')
subdir('static')
