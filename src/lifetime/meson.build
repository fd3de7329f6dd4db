yoke_sources += files(
  'fence.c',
  'retire.c',
  'timeline.c',
)
