yoke_sources += files(
  'address_map.c',
  'block.c',
  'pool.c',
  'segment.c',
)
