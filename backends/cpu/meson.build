opencl_headers = dependency('OpenCL-Headers', required: get_option('cpu'))
if not opencl_headers.found()
  subdir_done()
endif

backend_names += 'cpu'
yoke_dependencies += opencl_headers.partial_dependency(compile_args: true, includes: true).as_system()
yoke_sources += files(
  'backend.c',
  'compiler.c',
  'event.c',
  'exit.c',
  'image.c',
  'launch.c',
  'memory.c',
  'pocl.c',
  'program.c',
  'signature.c',
  'stream.c',
)
