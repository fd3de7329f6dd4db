backend_names += 'cuda'
yoke_sources += files(
  'backend.c',
  'compiler.c',
  'devices.c',
  'early_start.c',
  'graphs.c',
  'image.c',
  'kernels.c',
  'memory.c',
  'parameters.c',
  'required_block.c',
)
