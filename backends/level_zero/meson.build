backend_names += 'level_zero'
yoke_sources += files(
  'backend.c',
  'caller.c',
  'compiler.c',
  'device.c',
  'driver.c',
  'event.c',
  'launch.c',
  'memory.c',
  'signal.c',
  'spirv.c',
  'spirv_kernel.c',
  'stream.c',
  'workshop.c',
)
