yoke_sources += files(
  'accelerator.c',
  'current.c',
  'registry.c',
  'selection.c',
)
