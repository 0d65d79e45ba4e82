engine_sources += files(
  'capstone.c',
  'code.c',
  'cpp_exception.c',
  'crash.c',
  'disassembly.c',
  'messages.c',
  'overflow.c',
  'signals.c',
  'site.c',
)
