yoke_sources += files(
  'check.c',
  'image_set.c',
  'module.c',
  'occupancy.c',
)
