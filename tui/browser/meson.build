browser = declare_dependency(link_whole: static_library('corewalk-browser', 'browser.c', include_directories: [engine_include, include_directories('..')]))
