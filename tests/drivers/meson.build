skipper = find_program('sh')
skip_because = ['-c', 'echo "$0"; exit 77']

pocl_dir = vendor_dir / 'pocl'
if not fs.is_dir(pocl_dir / 'lib')
  test('simulated drivers', skipper, args: skip_because + 'PoCL 7 is missing')
  subdir_done()
endif

pocl_namespace = shared_library(
  'yoke-sim-pocl',
  'gpu/namespace.c',
  dependencies: [dl, cc.find_library('OpenCL', dirs: pocl_dir / 'lib')],
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  link_args: '-Wl,--no-as-needed',
)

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
  c_args: [
    '-isystem' + pocl_dir / 'include',
    '-DOPENCL_LIBRARY="@0@"'.format(pocl_namespace.full_path()),
  ],
  link_depends: pocl_namespace,
  dependencies: [dl, threads],
)
sim_dep = declare_dependency(
  link_with: sim_library,
  include_directories: include_directories('..'),
  dependencies: threads,
)

sim_env = common_env + {
  'YOKE_TEST_SIMULATED': '1',
  # Apart from the other tests' images, whose source the compilers' fronts have not seen.
  'YOKE_CACHE_DIR': meson.current_build_dir() / 'kernel-cache',
  'OCL_ICD_VENDORS': pocl_dir / 'etc/OpenCL/vendors',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
  # Kernels run on the thread that waits, with one build for all block shapes.
  'POCL_DEVICES': 'basic',
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
  'POCL_CPU_LOCAL_MEM_SIZE': '1048576',
}

# Each face adds its backend's name, and the variables, library folders and targets that it needs.
faces = []
foreach folder : ['cuda_like', 'cuda', 'hip', 'level_zero']
  subdir(folder)
endforeach
subdir('suite')
