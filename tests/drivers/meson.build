pocl_dir = vendor_dir / 'pocl'
opencl_headers = dependency('OpenCL-Headers', required: false)
if not (fs.is_dir(pocl_dir / 'lib') and opencl_headers.found())
  skip = 'echo "PoCL 7 or the OpenCL headers are missing"; exit 77'
  test('simulated drivers', find_program('sh'), args: ['-c', skip])
  subdir_done()
endif

# One library, so that the faces and the test in a process all see the same GPUs.
sim_library = shared_library(
  'yoke-sim',
  files(
    'gpu/base.c',
    'gpu/calls.c',
    'gpu/commands.c',
    'gpu/handles.c',
    'gpu/memory.c',
    'gpu/models.c',
    'gpu/pocl.c',
    'gpu/queue.c',
  ),
  include_directories: include_directories('..'),
  dependencies: [opencl_headers, cc.find_library('OpenCL', dirs: pocl_dir / 'lib'), threads],
)
sim_dep = declare_dependency(
  link_with: sim_library,
  include_directories: include_directories('..'),
  dependencies: threads,
)

sim_env = common_env + {
  'YOKE_TEST_SIMULATED': '1',
  'OCL_ICD_VENDORS': pocl_dir / 'etc/OpenCL/vendors',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
  # Kernels run on the thread that waits, with one build for all block shapes.
  'POCL_DEVICES': 'basic',
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
  'POCL_CPU_LOCAL_MEM_SIZE': '1048576',
}

# Each face adds its backend's name, and the variables, library folders and targets that it needs.
faces = []
subdir('level_zero')
