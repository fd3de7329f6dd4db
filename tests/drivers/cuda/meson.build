cuda_dir = vendor_dir / 'cuda'
cuda_args = ['-isystem' + cuda_dir / 'include', sources_folder]
jit_link = cc.find_library('nvJitLink', dirs: cuda_dir / 'lib', required: false)
if 'cuda' not in backend_names
  subdir_done()
elif not (fs.exists(cuda_dir / 'include/nvJitLink.h') and jit_link.found())
  test('simulated cuda', skipper, args: skip_because + 'the CUDA toolkit is missing', suite: 'cuda')
  subdir_done()
endif

cuda_face = shared_library(
  'cuda',
  face_sources + files('cubin.c', 'driver.c', 'launch.c', 'memory.c', 'symbols.c'),
  soversion: 1,
  c_args: cuda_args,
  dependencies: [sim_dep, jit_link, dl],
  gnu_symbol_visibility: 'hidden',
)
real_nvrtc = shared_library(
  'real-nvrtc',
  alias_source,
  link_args: '-Wl,-soname,' + cuda_dir / 'lib/libnvrtc.so.13',
)
nvrtc_front = shared_library(
  'nvrtc',
  compiler_front_sources,
  soversion: 13,
  c_args: cuda_args,
  dependencies: [sim_dep, dl],
  link_args: ['-Wl,--no-as-needed', real_nvrtc.full_path()],
  link_depends: real_nvrtc,
)

faces += {
  'backend': 'cuda',
  'env': {},
  'c_args': cuda_args,
  'folders': [meson.current_build_dir()],
  'depends': [cuda_face, nvrtc_front],
}
platforms += {
  'name': 'simulated cuda',
  'description': 'two simulated H100s, with the real NVRTC',
  'backend': 'cuda',
  'env': sim_env + {'YOKE_BACKEND': 'cuda', 'LD_LIBRARY_PATH': meson.current_build_dir()},
  'depends': [cuda_face, nvrtc_front],
  'runner': [],
}
