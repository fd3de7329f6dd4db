profilers = []
foreach library : [['nvtx', 'nvtx3interop'], ['roctx', 'rocprofiler-sdk-roctx']]
  profilers += shared_library(
    library[1],
    'profiler.c',
    soversion: 1,
    c_args: [
      '-DPUSH=@0@RangePushA'.format(library[0]),
      '-DPOP=@0@RangePop'.format(library[0]),
      '-DHEARD=@0@_heard'.format(library[0]),
    ],
  )
endforeach
program = executable(
  'trace-test',
  ['trace.c', embed_text.process('add.kernel')],
  link_with: profilers,
  dependencies: test_dep,
)
example_runs += {'name': 'trace.h', 'program': program, 'args': []}

if 'cpu' not in backend_names
  subdir_done()
endif
program = executable('ranks-test', 'ranks.c', dependencies: test_dep)
foreach count : ['1', '3']
  env = {'YOKE_BACKEND': 'cpu', 'YOKE_CPU_DEVICES': count}
  test('a device by rank, of ' + count, program, env: env, suite: 'cpu')
endforeach

# Python, MPI and the installed library bring programs that have no sanitizer's runtime.
if get_option('default_library') != 'both' or get_option('b_sanitize') != 'none'
  subdir_done()
endif

mpiexec = find_program('mpiexec', required: false)
if is_variable('poisson_mpi') and mpiexec.found()
  test(
    'the solver on two MPI ranks',
    find_program('two-ranks'),
    args: [mpiexec.full_path(), poisson_mpi],
    env: common_env,
    suite: 'cpu',
    timeout: 120,
  )
else
  warning('skipped: the MPI example: it needs MPI, and the examples enabled')
endif

# The script builds these itself. As targets they are in the compilation database, for clang-tidy.
executable('privileged', 'privileged.c', dependencies: [yoke_dep, dl], build_by_default: false)
static_library('bare-backend', 'bare_backend.c', dependencies: yoke_dep, build_by_default: false)
test(
  'a backend built outside the tree registers, loads and runs the suite',
  find_program('outside-backend'),
  args: [meson.project_source_root(), meson.project_build_root()],
  env: common_env,
  depends: [libyoke.get_shared_lib(), libyoke.get_static_lib(), conformance],
  suite: 'packaging',
  timeout: 600,
)

python = find_program('python3')
interop_env = common_env + {
  'YOKE_LIBRARY': libyoke.get_shared_lib().full_path(),
  'YOKE_INTEROP_BUILD': meson.current_build_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
}
test(
  'Python through ctypes',
  python,
  args: files('test_ctypes.py'),
  env: interop_env + {'YOKE_BACKEND': 'cpu'},
  depends: libyoke.get_shared_lib(),
  suite: 'cpu',
  timeout: 120,
)

# The rest needs an NVIDIA GPU, PyTorch, Triton, CuPy and pytest. It is run by hand, as the targets
# `interop` and `interop-timing`.
nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: false)
torch = run_command(python, files('../../benchmarks/find_torch.py'), check: false).stdout().strip()
if not (nvcc.found() and torch != '' and fs.exists(torch / 'lib/libc10_cuda.so'))
  subdir_done()
endif
add_languages('cpp', native: false)
toolkit = fs.parent(fs.parent(nvcc.full_path()))
for_python = {'name_prefix': '', 'build_by_default': false}

interop_parts = []
foreach output, flags : {
  'compiled.o': ['-c', '-Xcompiler=-fPIC'],
  'add.ptx': ['-ptx'],
  'add.fatbin': ['-fatbin', '-Xfatbin=-compress=false'],
  'compressed.fatbin': ['-fatbin', '-Xfatbin=-compress-all'],
}
  interop_parts += custom_target(
    input: 'compiled.cu',
    output: output,
    command: [
      [nvcc, '-std=c++17', '-arch=sm_90', '-I', meson.project_source_root() / 'include'],
      [flags, '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
endforeach
interop_parts += shared_library(
  'compiled',
  interop_parts[0],
  link_language: 'cpp',
  # Its copy of the CUDA runtime stays apart from PyTorch's.
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [yoke_dep, cc.find_library('cudart_static', dirs: toolkit / 'lib64'), threads, dl],
  kwargs: for_python,
)
interop_parts += shared_library(
  'dlpack_bridge',
  'dlpack_bridge.c',
  c_args: ['-isystem', vendor_dir / 'dlpack/include'],
  dependencies: yoke_dep,
  kwargs: for_python,
)

torch_libraries = []
foreach name : ['c10', 'c10_cuda', 'torch_cpu']
  torch_libraries += cc.find_library(name, dirs: torch / 'lib')
endforeach
torch_extension = shared_library(
  'torch_extension',
  'torch_extension.cpp',
  embed_text.process('add.kernel'),
  cpp_args: ['-g0', '-isystem', torch / 'include', '-isystem', toolkit / 'include'],
  dependencies: [yoke_dep, torch_libraries],
  kwargs: for_python,
)
timing = shared_library(
  'timing',
  'timing.c',
  'timing_cpp.cpp',
  '../../benchmarks/measure.c',
  embed_text.process('add.kernel'),
  include_directories: private_includes,
  dependencies: yoke_dep,
  kwargs: for_python,
)

interop_env += {'YOKE_BACKEND': 'cuda'}
run_target(
  'interop',
  command: [python, '-m', 'pytest', '-p', 'no:cacheprovider', meson.current_source_dir()],
  env: interop_env,
  depends: [interop_parts, torch_extension],
)
run_target(
  'interop-timing',
  command: [python, files('run_timing.py')],
  env: interop_env,
  depends: [timing, torch_extension],
)
