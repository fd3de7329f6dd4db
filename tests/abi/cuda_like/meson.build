# These pass by compiling: a wrong declaration stops the build.
hip_define = '-D__HIP_PLATFORM_AMD__'
foreach check : [
  ['CUDA', 'cuda.c', 'cuda', []],
  ['HIP 6', 'hip.c', 'hip', [hip_define]],
  ['HIP 7', 'hip.c', 'hip7', [hip_define]],
]
  headers = vendor_dir / check[2] / 'include'
  if not fs.is_dir(headers)
    warning('skipped: the declarations of @0@, since @1@ is missing'.format(check[0], headers))
    continue
  endif
  static_library(
    'abi-' + check[2],
    check[1],
    include_directories: private_includes,
    c_args: ['-isystem' + headers, check[3]],
  )
endforeach
