# In a folder of its own, so that a test can leave it off the path and get ROCm 6.
hip_7_face = shared_library(
  'amdhip64',
  hip_face_sources,
  soversion: 7,
  include_directories: hip_face_includes,
  c_args: hip_args + ('-isystem' + vendor_dir / 'hip7/include'),
  dependencies: sim_dep,
  gnu_symbol_visibility: 'hidden',
)
hip_7_folders = [meson.current_build_dir()] + hip_6_folders
