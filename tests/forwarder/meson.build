if 'hip' not in backend_names
  subdir_done()
elif not (fs.is_dir(vendor_dir / 'cuda/include') and fs.is_dir(vendor_dir / 'hip/include'))
  warning('skipped: the HIP library that forwards to CUDA, which needs the headers of both')
  subdir_done()
endif

# Named as the backend looks for them first.
forwarder = []
foreach library : [
  ['amdhip64', 'so.7', ['cuda.c', 'devices.c', 'kernels.c', 'memory.c']],
  ['hiprtc', 'so.7', ['cuda.c', 'code_object.c', 'compiler.c']],
  ['amd_comgr', 'so.3', ['comgr.c']],
]
  forwarder += shared_library(
    library[0],
    library[2],
    name_suffix: library[1],
    include_directories: private_includes,
    c_args: [
      '-D__HIP_PLATFORM_AMD__',
      '-isystem' + vendor_dir / 'cuda/include',
      '-isystem' + vendor_dir / 'hip/include',
    ],
    dependencies: [dl, threads],
    gnu_symbol_visibility: 'hidden',
  )
endforeach
alias_target('forwarder', forwarder)

platforms += {
  'name': 'hip forwarded to NVIDIA hardware',
  'description': 'an NVIDIA GPU as two devices, through the library that forwards to CUDA',
  'backend': 'hip',
  'env': common_env + {'FORWARDER_DEVICES': '2'},
  'depends': forwarder,
  'runner': [files('run.sh'), meson.current_build_dir()],
}
