hip_dir = vendor_dir / 'hip'
if 'hip' not in backend_names
  subdir_done()
elif not (fs.is_dir(hip_dir / 'include/hip') and fs.is_dir(vendor_dir / 'hip7/include/hip'))
  test('simulated hip', skipper, args: skip_because + 'ROCm 6 or 7 is missing', suite: 'hip')
  subdir_done()
endif

hip_args = ['-D__HIP_PLATFORM_AMD__', sources_folder]
hip_6_args = hip_args + ('-isystem' + hip_dir / 'include')
hip_face_sources = face_sources + files('code_object.c', 'runtime.c')
hip_face_includes = include_directories('.')

hip_6_face = shared_library(
  'amdhip64',
  hip_face_sources,
  soversion: 6,
  c_args: hip_6_args,
  dependencies: sim_dep,
  gnu_symbol_visibility: 'hidden',
)
real_hiprtc = shared_library(
  'real-hiprtc',
  alias_source,
  link_args: '-Wl,-soname,' + hip_dir / 'lib/libhiprtc.so.6',
)
hiprtc_front = shared_library(
  'hiprtc',
  compiler_front_sources,
  soversion: 6,
  c_args: hip_6_args,
  dependencies: [sim_dep, dl],
  link_args: ['-Wl,--no-as-needed', real_hiprtc.full_path()],
  link_depends: real_hiprtc,
)
# The last is for comgr.
hip_6_folders = [meson.current_build_dir(), hip_dir / 'lib']

subdir('rocm7')

faces += {
  'backend': 'hip',
  'env': {},
  'c_args': hip_6_args,
  'folders': hip_7_folders,
  'depends': [hip_6_face, hip_7_face, hiprtc_front],
}
platforms += {
  'name': 'simulated hip',
  'description': 'two simulated MI250s on ROCm 7, with the real hipRTC and comgr',
  'backend': 'hip',
  'env': sim_env + {'YOKE_BACKEND': 'hip', 'LD_LIBRARY_PATH': ':'.join(hip_7_folders)},
  'depends': [hip_7_face, hiprtc_front],
  'runner': [],
}
