version_parts = meson.project_version().split('.')
configure_file(
  input: 'version.h.in',
  output: 'version.h',
  configuration: {'major': version_parts[0], 'minor': version_parts[1], 'patch': version_parts[2]},
  install_dir: get_option('includedir') / 'yoke',
)

public_headers = [
  'accelerator.h',
  'argument.h',
  'backend.h',
  'batch.h',
  'check.h',
  'copy.h',
  'device.h',
  'dlpack.h',
  'event.h',
  'graph.h',
  'guard.h',
  'image_set.h',
  'kernel.h',
  'launch.h',
  'memory.h',
  'module.h',
  'occupancy.h',
  'rank.h',
  'status.h',
  'stream.h',
  'tile.h',
  'trace.h',
  'yoke.h',
  'yoke.hpp',
]
install_headers(public_headers, subdir: 'yoke')
