yoke_sources += files(
  'environment.c',
  'error.c',
  'library.c',
  'log.c',
  'names.c',
  'sized.c',
)
