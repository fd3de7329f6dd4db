backend_names += 'hip'
yoke_sources += files(
  'backend.c',
  'comgr.c',
  'compiler.c',
  'devices.c',
  'graphs.c',
  'image.c',
  'kernels.c',
  'memory.c',
)
