python = find_program('python3')
shared_yoke = get_option('default_library') == 'both' ? libyoke.get_shared_lib() : libyoke
# Python cannot load a static library, or one that needs a sanitizer's runtime.
if get_option('default_library') == 'static' or get_option('b_sanitize') != 'none'
  subdir_done()
endif
interop_env = common_env + {
  'YOKE_LIBRARY': shared_yoke.full_path(),
  'YOKE_INTEROP_BUILD': meson.current_build_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
}
if 'cpu' in backend_names
  test(
    'Python through ctypes',
    python,
    args: files('test_ctypes.py'),
    env: interop_env + {'YOKE_BACKEND': 'cpu'},
    depends: shared_yoke,
    suite: 'cpu',
  )
endif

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
