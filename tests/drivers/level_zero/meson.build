level_zero_dir = vendor_dir / 'level_zero'
if 'level_zero' not in backend_names
  subdir_done()
elif not (fs.is_dir(level_zero_dir / 'include') and fs.is_dir(level_zero_dir / 'lib'))
  skip = 'echo "the Level Zero headers or loader are missing"; exit 77'
  test('level_zero face', find_program('sh'), args: ['-c', skip], suite: 'level_zero')
  subdir_done()
endif

level_zero_headers = declare_dependency(compile_args: ['-isystem', level_zero_dir / 'include'])
level_zero_face = shared_module(
  'ze_simulated',
  files('device.c', 'event.c', 'list.c', 'memory.c', 'module.c', 'settle.c'),
  include_directories: public_includes,
  dependencies: [sim_dep, level_zero_headers, dl],
  # The loader unloads its drivers at exit, while exit handlers may still release things.
  link_args: '-Wl,-z,nodelete',
)

level_zero_env = {
  'ZE_ENABLE_ALT_DRIVERS': level_zero_face.full_path(),
  'ZE_ENABLE_VALIDATION_LAYER': '1',
  'ZE_ENABLE_PARAMETER_VALIDATION': '1',
}
faces += {
  'backend': 'level_zero',
  'env': level_zero_env,
  'folders': [level_zero_dir / 'lib'],
  'depends': [level_zero_face],
}

level_zero_platform = {
  'name': 'level_zero',
  'description': 'two simulated Intel GPUs and an NPU, behind the real loader and validation layer',
  'backend': 'level_zero',
  'env': sim_env + level_zero_env + {
    'YOKE_BACKEND': 'level_zero',
    'YOKE_THREADS': '2', # each keeps a staging buffer, which `validated` allows for
    # PoCL's default takes six times as long to build a kernel with many sub-group operations.
    'POCL_WORK_GROUP_METHOD': 'cbs',
    'YOKE_SIM_INTEL': 'npu pvc pvc',
    'LD_LIBRARY_PATH': level_zero_dir / 'lib',
  },
  'depends': [level_zero_face],
  'runner': [files('validated')],
}
platforms += level_zero_platform
